#include "replicator/importing/assembly.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "replicator/config/names.hpp"
#include "replicator/importing/cluster_translation.hpp"
#include "replicator/importing/flow_translation.hpp"
#include "replicator/selection/name_pattern.hpp"

namespace ferry::replicator::importing {
namespace {

std::string as_valid_name(std::string name) {
    std::ranges::replace_if(name, std::not_fn(is_topic_character), '_');
    name.resize(std::min(name.size(), alias_length_max - 4));
    return check_name(name, alias_length_max) ? name : "c" + name;
}

int version_of(sheet& owner, const mirror& given, std::optional<int> asked) {
    if (asked || given.version) {
        return asked ? *asked : *given.version;
    }
    const auto has_former_name = [](const auto& entry) {
        return entry.first.ends_with(".blacklist") && !entry.first.contains("->");
    };
    const bool is_older = std::ranges::any_of(given.copying, has_former_name) ||
                          std::ranges::any_of(given.checkpointing, has_former_name);
    owner.note(is_older ? "topics are selected as by MirrorMaker 3, since 4 has no blacklist keys. If yours "
                          "is 4, add --mirrormaker-version 4"
                        : "topics are selected as by MirrorMaker 4. Version 3 also skips all names that end "
                          "in -internal or .internal; for that, add --mirrormaker-version 3");
    return is_older ? 3 : 4;
}

// Ferry's `clusters`. An alias is also the prefix of its copies, so the sources choose first.
class cluster_list {
public:
    explicit cluster_list(sheet& owner) : sheet_{owner} {}

    void name(const mirror_side& side, const std::string& wanted) {
        if (aliases_.contains(side.identity)) {
            return;
        }
        std::string alias = check_name(wanted, alias_length_max) ? wanted : as_valid_name(side.alias);
        for (int number = 1; !taken_.insert(alias).second; ++number) {
            alias = as_valid_name(side.alias) + (number == 1 ? "" : fmt::format("-{}", number));
        }
        aliases_[side.identity] = alias;
    }

    void describe(const mirror_side& side, const std::string& place) {
        const std::string& alias = alias_of(side);
        const YAML::Node cluster = translate_cluster({sheet_, side.client}, alias);
        if (cluster["bootstrap"].size() == 0) {
            sheet_.refuse(fmt::format("{}: invalid: the cluster {} has no address. Set its bootstrap.servers",
                                      place, side.alias));
        }
        if (const auto [first, is_new] = described_.try_emplace(alias, cluster);
            !is_new && YAML::Dump(first->second) != YAML::Dump(cluster)) {
            sheet_.note(fmt::format(
                "the cluster {}: its clients have different connection settings. Ferry has one login for a "
                "cluster, and takes the first producer's, or else the first consumer's",
                alias));
        }
    }

    [[nodiscard]] const std::string& alias_of(const mirror_side& side) const {
        return aliases_.at(side.identity);
    }

    [[nodiscard]] bool has_user(const mirror_side& side) const {
        const YAML::Node& cluster = described_.at(alias_of(side));
        return cluster["sasl"] && (cluster["sasl"]["username"] || cluster["sasl"]["jaas"]);
    }

    [[nodiscard]] const std::map<std::string, YAML::Node>& described() const { return described_; }

private:
    sheet& sheet_;
    std::map<std::string, std::string> aliases_;  // By identity.
    std::set<std::string> taken_;
    std::map<std::string, YAML::Node> described_;
};

}  // namespace

std::string assemble(sheet& owner, const std::vector<mirror>& mirrors, std::optional<int> version) {
    cluster_list clusters{owner};
    std::vector<naming_rules> namings;
    for (const mirror& each : mirrors) {
        namings.push_back(read_naming({owner, each.copying}, each.source.alias, each.target.alias,
                                      version_of(owner, each, version)));
        clusters.name(each.source, namings.back().source_alias);
    }
    for (std::size_t i = 0; i < mirrors.size(); ++i) {
        clusters.name(mirrors[i].target, namings[i].target_alias);
        clusters.describe(mirrors[i].target, mirrors[i].place);
    }
    for (const mirror& each : mirrors) {
        clusters.describe(each.source, each.place);
    }

    YAML::Node root;
    root["clusters"] = clusters.described();
    for (std::size_t i = 0; i < mirrors.size(); ++i) {
        const mirror& each = mirrors[i];
        YAML::Node flow;
        if (!each.flow_name.empty()) {
            flow["name"] = as_valid_name(each.flow_name);
        }
        flow["from"] = clusters.alias_of(each.source);
        flow["to"] = clusters.alias_of(each.target);
        const auto feeds_it = [&](const mirror& other) {
            return other.target.identity == each.source.identity &&
                   other.source.identity != each.target.identity;
        };
        if (std::ranges::any_of(mirrors, feeds_it)) {
            flow["every_route"] = true;
        }
        translate_flow(owner, each, namings[i],
                       clusters.has_user(each.source) && clusters.has_user(each.target), flow);
        root["flows"].push_back(flow);
    }
    if (const std::set<std::string>& secrets = owner.references().secrets(); !secrets.empty()) {
        owner.note(fmt::format("give ferry's chart `secrets: [{}]`, which mounts them where the result looks",
                               fmt::join(secrets, ", ")));
    }
    return YAML::Dump(root) + "\n";
}

}  // namespace ferry::replicator::importing
