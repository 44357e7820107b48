#include "replicator/importing/transform_translation.hpp"

#include <re2/re2.h>

#include "base/text/words.hpp"
#include "replicator/importing/java_patterns.hpp"
#include "replicator/selection/name_pattern.hpp"

namespace ferry::replicator::importing {
namespace {

constexpr std::string_view built_in_transforms = "org.apache.kafka.connect.transforms.";
constexpr std::string_view built_in_predicates = "org.apache.kafka.connect.transforms.predicates.";

// To Connect a field's name is no path.
std::string as_path(std::string name) {
    RE2::GlobalReplace(&name, R"([.*\[\\$])", R"(\\\0)");
    return name;
}

class transform_translator {
public:
    transform_translator(const key_reader& connector, const naming_rules& naming, YAML::Node& flow)
        : connector_{connector},
          flow_{flow},
          prefix_{naming.is == naming_rules::policy::prefixed ? naming.source_alias + naming.separator : ""} {
    }

    void translate(const std::string& alias) {
        const key_reader keys{connector_.owner(),
                              under(connector_.settings(), fmt::format("transforms.{}.", alias))};
        const std::string type = keys.plain("type").value_or("");
        const std::string name =
            type.starts_with(built_in_transforms) ? type.substr(built_in_transforms.size()) : "";
        if (type.empty()) {
            return connector_.refuse(
                "transforms", fmt::format("invalid: {0} has no class. Set transforms.{0}.type", alias));
        }
        if (name == "Filter") {
            return filter(keys);
        }
        if (name == "RegexRouter") {
            return route(keys);
        }
        YAML::Node settings = scope_of(keys);
        if (name.ends_with("$Key")) {
            settings["in"] = "key";
        }
        if (name == "MaskField$Key" || name == "MaskField$Value") {
            mask(keys, settings);
        } else if (name == "ReplaceField$Key" || name == "ReplaceField$Value") {
            replace_fields(keys, settings);
        } else if (name == "InsertHeader") {
            settings["headers"][required(keys, "header")] = keys.text("value.literal").value_or("");
            add("add_headers", settings);
        } else if (name == "DropHeaders") {
            for (const std::string& header : comma_separated(required(keys, "headers"))) {
                settings["headers"].push_back(quoted_pattern(header));
            }
            add("drop_headers", settings);
        } else {
            keys.refuse_plug_in("type",
                                "Ferry maps MaskField, ReplaceField, Filter, InsertHeader, DropHeaders and "
                                "RegexRouter. Remove it, or exclude the topics that need it");
        }
    }

private:
    struct condition {
        key_reader keys;
        std::string type;  // Without its package. Empty if there is none.
        bool is_negated = false;
    };

    static std::string required(const key_reader& keys, const std::string& name) {
        std::string value = keys.plain(name).value_or("");
        if (value.empty()) {
            keys.refuse("type", fmt::format("invalid: it needs `{}`", name));
        }
        return value;
    }

    void add(const char* kind, YAML::Node settings) {
        settings.SetStyle(YAML::EmitterStyle::Flow);
        YAML::Node item;
        item[kind] = settings;
        flow_["transforms"].push_back(item);
    }

    [[nodiscard]] condition condition_of(const key_reader& keys) const {
        const std::string alias = keys.plain("predicate").value_or("");
        condition found{
            {connector_.owner(), under(connector_.settings(), fmt::format("predicates.{}.", alias))}};
        if (!alias.empty()) {
            std::ignore = connector_.text("predicates");
            const std::string type = found.keys.plain("type").value_or("?");
            found.type =
                type.starts_with(built_in_predicates) ? type.substr(built_in_predicates.size()) : "?";
            found.is_negated = keys.flag("negate", false);
        }
        return found;
    }

    // Connect's transforms see the copy's name, and ferry's the source's.
    [[nodiscard]] std::optional<std::string> without_prefix(const key_reader& keys,
                                                            const std::string& name) const {
        std::string pattern = required(keys, name);
        pattern.erase(0, pattern.starts_with('^') ? 1 : 0);
        std::string outside_groups = pattern;
        RE2::GlobalReplace(&outside_groups, R"(\\.|\[[^\]]*\])", "x");
        while (RE2::Replace(&outside_groups, R"(\([^()]*\))", "x")) {
        }
        if (const auto compiled = name_pattern::compile(pattern); !compiled || has_routed_) {
            keys.refuse(name, compiled
                                  ? "it follows a RegexRouter, and so goes by the new names. Put it first"
                                  : compiled.error().message);
            return std::nullopt;
        }
        for (const std::string& spelling : {quoted_pattern(prefix_), prefix_}) {
            const bool is_repeated = pattern.size() > spelling.size() &&
                                     std::string_view{"*+?{"}.contains(pattern[spelling.size()]);
            if (prefix_.empty() ||
                (pattern.starts_with(spelling) && !is_repeated && !outside_groups.contains('|'))) {
                return pattern.substr(spelling.size());
            }
        }
        // Nothing in the prefix can take part in the rest of such a match.
        std::string word;
        if (RE2::FullMatch(pattern, R"(\.\*([\w-]*)(?:\.\*)?)", &word) &&
            (word.empty() || !prefix_.contains(word))) {
            return pattern;
        }
        keys.refuse(
            name,
            fmt::format(
                "ferry goes by the source's names. Start the pattern with {}, so that this can be taken off",
                quoted_pattern(prefix_)));
        return std::nullopt;
    }

    [[nodiscard]] YAML::Node scope_of(const key_reader& keys) const {
        YAML::Node settings{YAML::NodeType::Map};
        const condition when = condition_of(keys);
        if (when.type == "TopicNameMatches") {
            settings[when.is_negated ? "exclude_topics" : "topics"].push_back(
                without_prefix(when.keys, "pattern").value_or(".*"));
        } else if (!when.type.empty()) {
            keys.refuse("predicate",
                        "ferry can limit this transform only by TopicNameMatches. Remove the predicate; "
                        "tombstones pass anyway");
        }
        return settings;
    }

    void mask(const key_reader& keys, YAML::Node settings) {
        for (const std::string& field : comma_separated(required(keys, "fields"))) {
            settings["fields"].push_back(as_path(field));
        }
        settings["with"] = keys.text("replacement").value_or("");
        add("mask", settings);
    }

    void replace_fields(const key_reader& keys, const YAML::Node& scope) {
        for (const char* name : {"include", "whitelist"}) {
            if (!keys.plain(name).value_or("").empty()) {
                keys.refuse(name, "ferry drops fields by name. List the others in `exclude`");
            }
        }
        YAML::Node dropping = YAML::Clone(scope);
        for (const std::string& field :
             comma_separated(keys.plain(keys.has("exclude") ? "exclude" : "blacklist").value_or(""))) {
            dropping["fields"].push_back(as_path(field));
        }
        YAML::Node renaming = YAML::Clone(scope);
        for (const std::string& pair : comma_separated(keys.plain("renames").value_or(""))) {
            if (std::ranges::count(pair, ':') != 1) {
                keys.refuse("renames", "invalid: write OLD:NEW for each field");
            }
            renaming["fields"][as_path(pair.substr(0, pair.find(':')))] = pair.substr(pair.find(':') + 1);
        }
        for (const auto& [kind, settings] :
             {std::pair{"drop_fields", dropping}, {"rename_fields", renaming}}) {
            if (settings["fields"]) {
                add(kind, settings);
            }
        }
    }

    void filter(const key_reader& keys) {
        const condition when = condition_of(keys);
        const char* const verb = when.is_negated ? "keep" : "drop";
        YAML::Node settings;
        if (when.type == "HasHeaderKey") {
            settings[verb]["header"] = required(when.keys, "name");
            keys.note("type", "in ferry, tombstones pass a filter by header");
        } else if (when.type == "RecordIsTombstone") {
            settings[verb]["tombstone"] = true;
        } else if (when.type == "TopicNameMatches") {
            // No record is both a tombstone and none.
            settings = scope_of(keys);
            YAML::Node others = YAML::Clone(settings);
            others["keep"]["tombstone"] = true;
            add("filter", others);
            settings["drop"]["tombstone"] = true;
            keys.note("type",
                      "these topics' copies stay empty. To have none, list them in `exclude_topics` instead");
        } else {
            return keys.refuse(
                "type", "a Filter needs the predicate HasHeaderKey, RecordIsTombstone or TopicNameMatches");
        }
        add("filter", settings);
    }

    void route(const key_reader& keys) {
        if (keys.has("predicate")) {
            return keys.refuse("predicate", "say in the router's own regex which topics it is for");
        }
        const bool takes_all = keys.plain("regex") == "(.*)" && !has_routed_;
        const std::optional<std::string> pattern = takes_all ? "(.*)" : without_prefix(keys, "regex");
        std::string replacement = required(keys, "replacement");
        RE2::GlobalReplace(&replacement, R"(\$0)", prefix_ + R"(\\0)");
        RE2::GlobalReplace(&replacement, R"(\$([1-9]))", (takes_all ? prefix_ : "") + R"(\\\1)");
        has_routed_ = true;
        if (pattern) {
            add_route(*pattern, replacement);
            keys.note("type",
                      "it becomes a `rename` rule. A topic whose name it changes does not fail back, and "
                      "MirrorMaker 2 has synced no offsets for it");
        }
    }

    // A name that the router does not match keeps its prefix.
    void add_route(const std::string& pattern, const std::string& replacement) {
        std::vector<std::pair<std::string, std::string>> rules;
        const bool is_native = flow_["naming"].Scalar() == "prefix";
        const bool keeps_prefix = is_native && replacement.starts_with(prefix_);
        rules.emplace_back(pattern, replacement.substr(keeps_prefix ? prefix_.size() : 0));
        for (const YAML::Node& rule : std::as_const(flow_)["rename"]) {
            rules.emplace_back(rule["from"].Scalar(), rule["to"].Scalar());
        }
        if (is_native && !keeps_prefix) {
            flow_["naming"] = "same";
            rules.emplace_back("(.*)", prefix_ + R"(\1)");
        }
        flow_.remove("rename");
        for (const auto& [from, to] : rules) {
            YAML::Node rule{std::map<std::string, std::string>{{"from", from}, {"to", to}}};
            rule.SetStyle(YAML::EmitterStyle::Flow);
            flow_["rename"].push_back(rule);
        }
    }

    const key_reader& connector_;
    YAML::Node& flow_;
    std::string prefix_;
    bool has_routed_ = false;
};

}  // namespace

void translate_transforms(const key_reader& connector, const naming_rules& naming, YAML::Node& flow) {
    transform_translator translator{connector, naming, flow};
    for (const std::string& alias : comma_separated(connector.plain("transforms").value_or(""))) {
        translator.translate(alias);
    }
}

}  // namespace ferry::replicator::importing
