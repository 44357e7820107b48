#include "replicator/config/loader.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text/nearest.hpp"
#include "replicator/config/access_reader.hpp"
#include "replicator/config/cluster_reader.hpp"
#include "replicator/config/flow_reader.hpp"
#include "replicator/config/names.hpp"
#include "replicator/config/topology.hpp"
#include "replicator/selection/route_table.hpp"

namespace ferry::replicator {
namespace {

struct cluster_uses {
    std::set<std::string> by_any_flow;
    std::set<std::string> by_kept_flows;
};

cluster_uses find_uses(const std::vector<config::node>& flows, const std::optional<std::string>& into) {
    cluster_uses uses;
    for (const config::node& flow : flows) {
        std::string from;
        std::string to;
        flow["from"].read(from);
        flow["to"].read(to);
        uses.by_any_flow.insert({from, to});
        if (into.value_or(to) == to) {
            uses.by_kept_flows.insert({from, to});
        }
    }
    return uses;
}

clusters_by_alias read_clusters(const config::node& at, const cluster_uses& uses,
                                std::vector<std::string>& notices) {
    clusters_by_alias clusters;
    for (const config::node& entry : at.entries()) {
        const bool needed = uses.by_kept_flows.contains(entry.key());
        clusters[entry.key()] = read_cluster(needed ? entry : entry.unused(), notices);
        if (!uses.by_any_flow.contains(entry.key())) {
            notices.push_back(entry.place() + ": ignored, since no flow uses it");
        }
    }
    if (at.is_map() && clusters.empty()) {
        at.reject("empty; describe the clusters that the flows name");
    }
    return clusters;
}

void read_listeners(const config::node& root, replicator_settings& settings) {
    root["control"]["listen"].read(settings.control_listen);
    root["http"]["listen"].read(settings.http_listen);
    settings.control_access = read_access(root["control"]);
    settings.http_access = read_access(root["http"]);
    if (!settings.http_access.callers.empty() && !settings.http_access.tls &&
        !settings.http_access.insecure && !settings.http_listen.is_loopback()) {
        settings.notices.push_back(root["http"].place() + ": without tls, the tokens travel unencrypted");
    }
    if (settings.control_listen == settings.http_listen && settings.http_listen.port != 0) {
        root[root["http"].present() ? "http" : "control"]["listen"].reject(
            "control and http cannot share an address; give each a port of its own");
    }
}

void link_journals(std::vector<flow_settings>& flows) {
    for (flow_settings& flow : flows) {
        for (const flow_settings& other : flows) {
            const bool listed = std::ranges::count(flow.source_journals, other.journal_topic) > 0;
            if (!listed && is_one_cluster(other.target, flow.source)) {
                flow.source_journals.push_back(other.journal_topic);
            }
            if (&other != &flow && is_one_cluster(other.target, flow.source) &&
                is_one_cluster(other.source, flow.target)) {
                flow.opposites.push_back({other.name, other.journal_topic, other.topics, other.exclude_topics,
                                          other.naming, other.takes_over()});
            }
        }
    }
}

void link_routes(std::vector<flow_settings>& flows) {
    const auto table = std::make_shared<const route_table>(flows);
    for (flow_settings& flow : flows) {
        flow.routes.table = table->has_flow_into(flow.source.alias) && !flow.every_route ? table : nullptr;
    }
}

result<> keep_flows_into(const std::string& alias, std::vector<flow_settings>& flows) {
    std::set<std::string> targets;
    for (const flow_settings& flow : flows) {
        targets.insert(flow.target.alias);
    }
    if (!targets.contains(alias)) {
        return fail(error_kind::invalid, "--into: no flow goes to \"{}\"; {}", alias,
                    suggestion(alias, std::vector<std::string>{targets.begin(), targets.end()}));
    }
    std::erase_if(flows, [&](const flow_settings& flow) { return flow.target.alias != alias; });
    return {};
}

result<kafka::cluster_settings> cluster_from_flag(std::string_view flag, std::string_view text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos || equals + 1 == text.size()) {
        return fail(error_kind::invalid,
                    "{}: \"{}\" is not ALIAS=HOST:PORT; write it like east=localhost:9092", flag, text);
    }
    kafka::cluster_settings cluster{.alias = std::string{text.substr(0, equals)}};
    if (const result<> valid = check_name(cluster.alias, alias_length_max); !valid) {
        return fail(valid.error().within(flag));
    }
    for (const auto part : std::views::split(text.substr(equals + 1), ',')) {
        const result<address> broker = address::parse({part.begin(), part.end()});
        if (!broker) {
            return fail(broker.error().within(flag));
        }
        cluster.bootstrap.push_back(*broker);
    }
    return cluster;
}

result<> read_flows(config::document& file, const std::vector<config::node>& items,
                    const clusters_by_alias& clusters, const std::optional<std::string>& into,
                    replicator_settings& settings) {
    const config::node root = file.root();
    for (const config::node& item : items) {
        std::string to;
        item["to"].read(to);
        settings.flows.push_back(read_flow(item, clusters, into.value_or(to) == to, settings.notices));
    }
    if (items.size() > flows_max) {
        root["flows"].reject(fmt::format("one file has at most {} flows", flows_max));
    }
    read_listeners(root, settings);
    TRY(file.finish());

    link_journals(settings.flows);
    for (const topology_finding& found : examine_topology(settings.flows)) {
        if (found.refused) {
            items[found.flow].reject(found.explanation);
        } else {
            settings.notices.push_back(fmt::format("{}: {}", items[found.flow].place(), found.explanation));
        }
    }
    TRY(file.finish());
    link_routes(settings.flows);
    return {};
}

std::vector<config::node> flow_items(const config::node& root) {
    return root["flows"].required("list what to copy, as `from` and `to`").items();
}

}  // namespace

result<replicator_settings> read_settings(config::document& file, const std::optional<std::string>& into) {
    replicator_settings settings;
    const config::node root = file.root();
    const config::node clusters_node = root["clusters"].required("describe the clusters that the flows name");
    const std::vector<config::node> items = flow_items(root);
    const clusters_by_alias clusters = read_clusters(clusters_node, find_uses(items, into), settings.notices);
    TRY(read_flows(file, items, clusters, into, settings));
    if (into) {
        TRY(keep_flows_into(*into, settings.flows));
    }
    return settings;
}

result<replicator_settings> read_flows_only(config::document& file) {
    const std::vector<config::node> items = flow_items(file.root());
    std::vector<std::string> about_clusters;
    clusters_by_alias clusters = read_clusters(file.root()["clusters"], {}, about_clusters);
    for (const config::node& item : items) {
        for (const config::node& side : {item["from"], item["to"]}) {
            if (std::string alias; side.read(alias)) {
                clusters[alias] = {.alias = alias, .registry = kafka::registry_access{}};
                // It also names a folder.
                if (const result<> valid = check_name(alias, alias_length_max); !valid) {
                    side.reject(valid.error().message);
                }
            }
        }
    }
    replicator_settings settings;
    TRY(read_flows(file, items, clusters, std::nullopt, settings));
    return settings;
}

result<replicator_settings> settings_from(const short_form& flags) {
    flow_settings flow;
    TRY_ASSIGN(flow.source, cluster_from_flag("--from", flags.from));
    TRY_ASSIGN(flow.target, cluster_from_flag("--to", flags.to));
    if (flow.source.alias == flow.target.alias && flow.source.bootstrap != flow.target.bootstrap) {
        return fail(error_kind::invalid, "--from and --to call two clusters \"{}\"; give each its own alias",
                    flow.source.alias);
    }
    for (const std::string& pattern : flags.topics) {
        if (const result<> valid = check_pattern(pattern); !valid) {
            return fail(valid.error().within("--topics"));
        }
    }
    if (!flags.topics.empty()) {
        flow.topics = flags.topics;
    }
    flow.mirror_maker.source_alias = flow.source.alias;
    flow.mirror_maker.target_alias = flow.target.alias;
    give_default_names(flow);

    replicator_settings settings{.flows = {std::move(flow)}};
    link_journals(settings.flows);
    for (const topology_finding& found : examine_topology(settings.flows)) {
        if (found.refused) {
            return fail(error{error_kind::invalid, found.explanation});
        }
    }
    return settings;
}

}  // namespace ferry::replicator
