#include <algorithm>

#include "base/config/properties.hpp"
#include "base/text/words.hpp"
#include "replicator/importing/formats.hpp"

namespace ferry::replicator::importing {
namespace {

constexpr std::size_t clusters_max = 100;

// Follows the precedence of Kafka's MirrorMakerConfig.
class dedicated_file {
public:
    dedicated_file(sheet& owner, const setting_map& all) : sheet_{owner}, all_{all} {}

    // So that each key is judged by its own name.
    void strip_aliases(const std::vector<std::string>& aliases) const {
        for (const std::string& alias : aliases) {
            for (const auto& [name, entry] : of_cluster(alias)) {
                entry->name = name;
            }
            for (const std::string& target : aliases) {
                for (const auto& [name, entry] : of_pair(alias, target)) {
                    entry->name = name;
                }
            }
        }
    }

    [[nodiscard]] setting_map of_cluster(const std::string& alias) const { return under(all_, alias + "."); }

    [[nodiscard]] setting_map of_pair(const std::string& from, const std::string& to) const {
        return under(all_, fmt::format("{}->{}.", from, to));
    }

    [[nodiscard]] key_reader connector_of(const std::string& from, const std::string& to) const {
        setting_map shared = all_;
        shared.erase("offsets.storage.topic");
        std::erase_if(shared, [](const auto& entry) { return entry.first.contains("converter"); });
        return {sheet_, overlaid({shared, of_pair(from, to)})};
    }

    [[nodiscard]] mirror describe(const std::string& from, const std::string& to) const {
        const setting_map own = of_pair(from, to);
        const setting_map connector = connector_of(from, to).settings();
        const key_reader opposite = connector_of(to, from);
        warn_of_untrimmed_flags(own, connector);
        return {
            .place = connector.at("enabled")->place(),
            .source = {from, from,
                       overlaid({connection_keys(under(own, "source.cluster.")), under(own, "consumer."),
                                 client_of(from, "consumer."), under(own, "source.consumer.")})},
            .target = {to, to, overlaid({client_of(to, "producer."), under(own, "producer.override.")})},
            .copying = connector,
            .checkpointing = connector,
            .heartbeating = connector,
            .worker = worker_of(to),
            .worker_group = from + "-mm2",
            .offsets_topic = fmt::format("mm2-offsets.{}.internal", from),
            .config_topic = fmt::format("mm2-configs.{}.internal", from),
            .heartbeats_on_source =
                !opposite.flag("enabled", false) && opposite.flag("emit.heartbeats.enabled", true),
        };
    }

private:
    [[nodiscard]] setting_map client_of(const std::string& alias, std::string_view kind) const {
        const setting_map own = of_cluster(alias);
        return overlaid({connection_keys(all_), connection_keys(own), under(own, kind)});
    }

    [[nodiscard]] setting_map worker_of(const std::string& alias) const {
        setting_map shared = all_;
        std::erase_if(shared, [](const auto& entry) {
            const std::string& name = entry.first;
            return !name.starts_with("offset.storage") && !name.starts_with("config.storage") &&
                   !name.ends_with(".converter");
        });
        return overlaid({of_cluster(alias), shared});
    }

    // Whether a pair gets a worker at all is decided on the text as it stands.
    void warn_of_untrimmed_flags(const setting_map& own, const setting_map& connector) const {
        const auto is_true = [](const setting_map& map, const char* name, bool otherwise) {
            return map.contains(name) ? lower_case(map.at(name)->value) == "true" : otherwise;
        };
        if (!is_true(own, "enabled", false) && !is_true(connector, "emit.heartbeats.enabled", true)) {
            key_reader{sheet_, connector}.note(
                "enabled",
                "ferry runs this flow. MirrorMaker 2 starts it only if this key, after the pair's names, or "
                "emit.heartbeats.enabled is `true` with no space after it, and neither is");
        }
    }

    sheet& sheet_;
    const setting_map& all_;
};

void explain_the_rest(const dedicated_file& file, const std::vector<std::string>& aliases,
                      const std::vector<mirror>& mirrors) {
    for (const std::string& from : aliases) {
        const auto uses_it = [&](const mirror& each) {
            return each.source.alias == from || each.target.alias == from;
        };
        if (std::ranges::none_of(mirrors, uses_it)) {
            mark_idle(
                file.of_cluster(from),
                fmt::format("no enabled flow uses {}, so ferry writes no heartbeats there either", from));
        }
        for (const std::string& to : aliases) {
            const auto is_it = [&](const mirror& each) {
                return each.source.alias == from && each.target.alias == to;
            };
            if (std::ranges::none_of(mirrors, is_it)) {
                mark_idle(file.of_pair(from, to), "that flow is not enabled");
            }
        }
    }
}

}  // namespace

setting_map read_properties(sheet& owner, const std::string& file, std::string_view bytes) {
    const auto entries = config::parse_properties(bytes);
    if (!entries) {
        owner.refuse(fmt::format("{}:{} (invalid file)", file, entries.error().message));
        return {};
    }
    setting_map all;
    for (const config::property& each : *entries) {
        owner.add(all, each.key, {file, each.line, each.key, each.value});
        const std::string place = all.at(each.key)->place();
        if (each.lost_backslash && !each.key.ends_with("jaas.config")) {
            owner.note(place +
                       R"(: Java drops a single backslash, and so does ferry. Write \\ for one that counts)");
        }
        if (each.key.contains("\u00a0")) {
            owner.refuse(place + ": invalid: the key has a no-break space in it. Use a plain one");
        }
        // UTF-8's lead bytes, once they are read as ISO-8859-1.
        if (each.value.contains("Ã") || each.value.contains("Â") || each.value.contains("â\u0080")) {
            owner.note(
                place +
                R"(: this looks like UTF-8, but is read as ISO-8859-1, as Java does. Write \uXXXX for such a character)");
        }
    }
    return all;
}

std::vector<mirror> mirrors_of_properties(sheet& owner, const std::string& file, const setting_map& all) {
    const key_reader top{owner, all};
    declare_providers(top);
    std::vector<std::string> aliases;
    for (std::string& alias : comma_separated(top.plain("clusters").value_or(""))) {
        if (aliases.size() <= clusters_max && std::ranges::count(aliases, alias) == 0) {
            aliases.push_back(std::move(alias));
        }
    }
    if (aliases.size() < 2 || aliases.size() > clusters_max) {
        top.refuse("clusters",
                   fmt::format("invalid: list 2 to {} aliases, with commas between them", clusters_max));
        return {};
    }
    if (std::ranges::any_of(
            aliases, [](const std::string& each) { return each.contains('"') || each.contains("\u00a0"); })) {
        top.refuse("clusters",
                   "invalid: an alias has a quote or a no-break space in it. Values take no quotes");
        return {};
    }
    const dedicated_file keys{owner, all};
    keys.strip_aliases(aliases);
    std::vector<mirror> mirrors;
    for (const std::string& from : aliases) {
        for (const std::string& to : aliases) {
            const bool may_be_enabled =
                from != to && (top.has("enabled") || top.has(fmt::format("{}->{}.enabled", from, to)));
            if (may_be_enabled && keys.connector_of(from, to).flag("enabled", false)) {
                mirrors.push_back(keys.describe(from, to));
            }
        }
    }
    if (mirrors.empty()) {
        owner.refuse(
            fmt::format("{}: invalid: no flow is enabled, so MirrorMaker 2 copies nothing. Add a line such "
                        "as `{}->{}.enabled = true`",
                        file, aliases[0], aliases[1]));
    }
    explain_the_rest(keys, aliases, mirrors);
    return mirrors;
}

}  // namespace ferry::replicator::importing
