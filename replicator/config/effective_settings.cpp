#include "replicator/config/effective_settings.hpp"

#include <yaml-cpp/yaml.h>

#include "base/text/quantities.hpp"
#include "replicator/config/effective_security.hpp"
#include "replicator/config/effective_transforms.hpp"

namespace ferry::replicator {
namespace {

YAML::Node on_one_line(YAML::Node node) {
    node.SetStyle(YAML::EmitterStyle::Flow);
    return node;
}

YAML::Node cluster_node(const kafka::cluster_settings& cluster) {
    YAML::Node node;
    for (const address& broker : cluster.bootstrap) {
        node["bootstrap"].push_back(broker.text());
    }
    node["tls"] = cluster.tls ? tls_files_node(*cluster.tls) : YAML::Node{false};
    if (cluster.tls) {
        node["tls"]["verify_hostname"] = cluster.tls->verify_hostname;
    }
    if (cluster.sasl) {
        node["sasl"] = sasl_node(*cluster.sasl);
    }
    if (!cluster.principal.empty()) {
        node["principal"] = cluster.principal;
    }
    for (const auto& [advertised, reachable] : cluster.address_map) {
        node["address_map"][advertised.text()] = reachable.text();
    }
    node["client_id"] = cluster.client_id;
    if (!cluster.rack.empty()) {
        node["rack"] = cluster.rack;
    }
    if (cluster.registry) {
        node["registry"] = registry_node(*cluster.registry);
    }
    node["connect_timeout"] = duration_text(cluster.connect_timeout);
    node["request_timeout"] = duration_text(cluster.request_timeout);
    return node;
}

YAML::Node start_node(const start_position& start) {
    YAML::Node node;
    if (const auto* const at = std::get_if<start_at_time>(&start)) {
        node["time"] = time_text(at->time);
    } else if (const auto* const with = std::get_if<start_at_group>(&start)) {
        node["group"] = with->group;
    } else if (std::holds_alternative<start_after_mirror_maker>(start)) {
        node = "mirrormaker2";
    } else {
        node = std::holds_alternative<start_latest>(start) ? "latest" : "earliest";
    }
    return node;
}

YAML::Node mirror_maker_node(const mirror_maker_settings& settings) {
    YAML::Node node;
    node["source_alias"] = settings.source_alias;
    node["target_alias"] = settings.target_alias;
    node["connector"] = settings.connector;
    node["worker_group"] = settings.worker_group;
    node["offsets_topic"] = settings.offsets_topic;
    node["config_topic"] = settings.config_topic;
    node["heartbeats"] = settings.heartbeats;
    node["heartbeats_on_source"] = settings.heartbeats_on_source;
    node["copy_heartbeats"] = settings.copy_heartbeats;
    node["heartbeat_interval"] = duration_text(settings.heartbeat_interval);
    node["checkpoints"] = settings.checkpoints;
    node["checkpoints_topic"] = settings.checkpoints_topic;
    node["checkpoint_interval"] = duration_text(settings.checkpoint_interval);
    return node;
}

YAML::Node flow_node(const flow_settings& flow) {
    YAML::Node node;
    node["name"] = flow.name;
    node["from"] = flow.source.alias;
    node["to"] = flow.target.alias;
    node["topics"] = on_one_line(YAML::Node{flow.topics});
    node["exclude_topics"] = flow.exclude_topics;
    node["naming"] = std::string{name_of(flow.naming)};
    node["separator"] = flow.separator;
    node["every_route"] = flow.every_route;
    for (const rename_rule& rule : flow.renames) {
        node["rename"].push_back(on_one_line(
            YAML::Node{std::map<std::string, std::string>{{"from", rule.from}, {"to", rule.to}}}));
    }
    node["sync_groups"] = flow.sync_groups;
    node["commit_groups"] = flow.commit_groups;
    node["groups"] = on_one_line(YAML::Node{flow.groups});
    node["exclude_groups"] = on_one_line(YAML::Node{flow.exclude_groups});
    node["writing_groups"] = on_one_line(YAML::Node{flow.writing_groups});
    node["group_refresh_interval"] = duration_text(flow.group_refresh_interval);
    node["sync_acls"] = flow.sync_acls;
    node["exclude_principals"] = on_one_line(YAML::Node{flow.exclude_principals});
    node["start"] = start_node(flow.start);
    if (flow.takes_over() || flow.mirror_maker.has_heartbeats() || flow.mirror_maker.checkpoints) {
        node["mirrormaker2"] = mirror_maker_node(flow.mirror_maker);
    }
    node["delivery"] = std::string{name_of(flow.delivery)};
    node["on_gap"] = std::string{name_of(flow.on_gap)};
    node["lanes"] = flow.lanes;
    node["journal_topic"] = flow.journal_topic;
    node["source_journals"] = on_one_line(YAML::Node{flow.source_journals});
    node["memory"] = size_text(flow.memory_bytes);
    node["fetch_connections"] = flow.fetch_connections;
    node["commit_interval"] = duration_text(flow.commit_interval);
    if (flow.bandwidth) {
        node["bandwidth"] = size_text(*flow.bandwidth);
    }
    node["priority_topics"] = on_one_line(YAML::Node{flow.priority_topics});
    node["follow_deleted_records"] = flow.follow_deleted_records;
    node["follow_deleted_topics"] = flow.follow_deleted_topics;
    if (flow.replication_factor) {
        node["replication_factor"] = *flow.replication_factor;
    }
    node["target_configs"] = on_one_line(YAML::Node{flow.target_configs});
    node["exclude_configs"] = on_one_line(YAML::Node{flow.exclude_configs});
    node["sync_configs"] = flow.sync_configs;
    node["source_defaults"] = flow.source_defaults;
    node["fence"] = std::string{name_of(flow.fence)};
    node["fence_hold"] = duration_text(flow.fence_hold);
    add_transforms(node, flow);
    return node;
}

}  // namespace

std::string effective_settings(const replicator_settings& settings) {
    YAML::Node root;
    for (const flow_settings& flow : settings.flows) {
        root["clusters"][flow.source.alias] = cluster_node(flow.source);
        root["clusters"][flow.target.alias] = cluster_node(flow.target);
        root["flows"].push_back(flow_node(flow));
    }
    root["control"]["listen"] = settings.control_listen.text();
    root["http"]["listen"] = settings.http_listen.text();
    add_access(root["control"], settings.control_access);
    add_access(root["http"], settings.http_access);
    return YAML::Dump(root) + "\n";
}

}  // namespace ferry::replicator
