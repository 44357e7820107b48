#include "replicator/importing/topic_translation.hpp"

#include <algorithm>

#include "replicator/importing/java_patterns.hpp"
#include "replicator/selection/name_pattern.hpp"

namespace ferry::replicator::importing {
namespace {

using enum naming_rules::policy;

naming_rules::policy read_policy(const key_reader& connector) {
    constexpr auto key = "replication.policy.class";
    const std::string name =
        connector.plain(key).value_or("org.apache.kafka.connect.mirror.DefaultReplicationPolicy");
    if (name == "org.apache.kafka.connect.mirror.DefaultReplicationPolicy") {
        return prefixed;
    }
    if (name == "org.apache.kafka.connect.mirror.IdentityReplicationPolicy") {
        return identity;
    }
    if (name.ends_with(".IdentityReplicationPolicy") ||
        name == "com.amazonaws.kafka.samples.CustomMM2ReplicationPolicy") {
        connector.note(key, "this class is taken to leave every name unchanged");
    } else {
        connector.refuse_plug_in(
            key,
            "For unchanged names, write org.apache.kafka.connect.mirror.IdentityReplicationPolicy. For "
            "others, do that too, and add `rename` rules to the result");
    }
    return bare;
}

std::vector<std::string> default_excludes(int version) {
    return {version < 4 ? R"(.*[\-\.]internal)" : R"(mm2.*\.internal)", R"(.*\.replica)", "__.*"};
}

// MirrorMaker 2 skips these whatever its filter says.
std::vector<std::string> internal_topics(const naming_rules& naming) {
    const std::string separator = quoted_pattern(naming.internal_separator);
    if (naming.version < 4) {
        return {"__.*", R"(\..*)", R"(.*[\-\.]internal)", fmt::format(".*{}internal", separator)};
    }
    return {"__.*", R"(\..*)", fmt::format("mm2.*{}internal", separator),
            fmt::format(".*{0}checkpoints{0}internal", separator)};
}

void add_rename(YAML::Node& flow, const char* from, const std::string& prefix) {
    YAML::Node rule;
    rule["from"] = from;
    rule["to"] = prefix + "\\1";
    rule.SetStyle(YAML::EmitterStyle::Flow);
    flow["rename"].push_back(rule);
}

// Gives whether ferry's own prefixes do it.
bool translate_names(const key_reader& connector, const naming_rules& naming, YAML::Node& flow) {
    const std::string prefix = naming.source_alias + naming.separator;
    const bool is_native =
        naming.is == prefixed && !naming.separator.empty() && flow["from"].Scalar() == naming.source_alias;
    if (naming.is != bare && !std::ranges::all_of(prefix, is_topic_character)) {
        connector.owner().refuse(
            fmt::format("invalid: no topic's name can start with \"{}\". Correct the alias or "
                        "replication.policy.separator, which take no quotes and no space after them",
                        prefix));
    }
    flow["naming"] = is_native ? "prefix" : "same";
    if (naming.is != bare && !naming.separator.empty() && naming.separator != ".") {
        flow["separator"] = naming.separator;
    }
    if (naming.is == identity) {
        add_rename(flow, "(.*heartbeats)", prefix);
    } else if (naming.is == prefixed && !is_native) {
        add_rename(flow, "(.*)", prefix);
        connector.owner().note(fmt::format(
            "the prefix \"{}\" takes a `rename` rule, and renamed topics do not fail back", prefix));
    }
    return is_native;
}

}  // namespace

naming_rules read_naming(const key_reader& connector, const std::string& source_alias,
                         const std::string& target_alias, int version) {
    naming_rules naming{
        .is = read_policy(connector),
        .source_alias = connector.plain("source.cluster.alias").value_or(source_alias),
        .target_alias = connector.plain("target.cluster.alias").value_or(target_alias),
        .separator = connector.plain("replication.policy.separator").value_or("."),
        .version = version,
    };
    naming.internal_separator =
        connector.flag("replication.policy.internal.topic.separator.enabled", true) ? naming.separator : ".";
    if (naming.source_alias.empty() && naming.separator.empty()) {
        naming.is = bare;
    }
    return naming;
}

std::string exclude_key(const key_reader& connector, const std::string& stem, int version) {
    std::string present = stem + ".exclude";
    std::string former = stem + ".blacklist";
    if (version < 4 && !connector.has(present)) {
        return former;
    }
    connector.leave_idle(former, version < 4 ? present + " takes its place"
                                             : "MirrorMaker 4 no longer knows this name of " + present);
    return present;
}

void translate_topics(const key_reader& connector, const naming_rules& naming, YAML::Node& flow) {
    std::vector<std::string> includes =
        read_pattern_list(connector, "topics").value_or(std::vector<std::string>{".*"});
    std::vector<std::string> excludes =
        read_pattern_list(connector, exclude_key(connector, "topics", naming.version))
            .value_or(default_excludes(naming.version));
    for (std::string& pattern : internal_topics(naming)) {
        if (std::ranges::count(excludes, pattern) == 0) {
            excludes.push_back(std::move(pattern));
        }
    }
    if (includes.empty()) {
        connector.note("topics", "it is empty, so nothing but heartbeats is copied");
        includes = {R"([^\s\S])"};
    }
    if (naming.is == bare) {
        excludes.emplace_back("heartbeats");
        connector.owner().note(
            "the source's `heartbeats` is not copied: under its own name it would mix with the target's");
    }
    const bool is_native = translate_names(connector, naming, flow);
    std::vector<std::string> with_cycles = excludes;
    if (naming.is == prefixed && !naming.separator.empty()) {
        with_cycles.push_back(fmt::format("(.*{0})?{1}{0}.+", quoted_pattern(naming.separator),
                                          quoted_pattern(naming.target_alias)));
    }
    let_excludes_win(includes, with_cycles);
    flow["topics"] = includes;
    flow["exclude_topics"] = is_native && flow["to"].Scalar() == naming.target_alias ? excludes : with_cycles;
}

}  // namespace ferry::replicator::importing
