#include "replicator/check/probes.hpp"

#include "kafka/wire/add_partitions_to_txn.hpp"
#include "kafka/wire/describe_configs.hpp"
#include "kafka/wire/heartbeat.hpp"

namespace ferry::replicator {

task<std::map<std::string, topic_rights>> rights_on(kafka::cluster& cluster,
                                                    std::vector<std::string> topics) {
    kafka::wire::metadata::request request{.allow_auto_topic_creation = false,
                                           .include_topic_authorized_operations = true};
    for (std::string& name : topics) {
        if (cluster.view().topic(name) != nullptr) {
            request.topics->push_back({.name = std::move(name)});
        }
    }
    std::map<std::string, topic_rights> rights;
    if (const auto reply = co_await cluster.ask_any(std::move(request))) {
        for (const auto& topic : reply->topics) {
            // Whoever sees a topic has Describe on it, so no bits at all is no answer.
            if (topic.name && topic.topic_authorized_operations > 0) {
                rights[*topic.name] = {topic.topic_authorized_operations};
            }
        }
    }
    co_return rights;
}

// Any broker checks the right first, and only then finds that it is not the coordinator or knows no such
// member.
task<result<>> probe_group(kafka::cluster& cluster, std::string group) {
    const kafka::wire::heartbeat::request request{
        .group_id = std::move(group), .generation_id = -1, .member_id = "ferry-check"};
    CO_TRY_ASSIGN(const auto reply, co_await cluster.ask_any(request));
    if (reply.error_code == kafka::error_code::group_authorization_failed) {
        co_return kafka::check(reply.error_code);
    }
    co_return {};
}

// The same holds here, and no producer has the id -1, so a running flow is not disturbed.
task<result<std::set<std::string>>> probe_transaction(kafka::cluster& cluster, std::string transactional_id,
                                                      std::vector<std::string> topics) {
    kafka::wire::add_partitions_to_txn::request request{
        .transactional_id = std::move(transactional_id), .producer_id = -1, .producer_epoch = -1};
    for (std::string& name : topics) {
        request.topics.push_back({.name = std::move(name), .partitions = {0}});
    }
    CO_TRY_ASSIGN(const auto reply, co_await cluster.ask_any(std::move(request)));
    std::set<std::string> denied;
    for (const auto& topic : reply.results_by_topic) {
        for (const auto& [index, code] : topic.results_by_partition) {
            if (code == kafka::error_code::topic_authorization_failed) {
                denied.insert(topic.name);
            } else if (const error why = kafka::to_error(code);
                       why.kind == error_kind::denied || why.kind == error_kind::unsupported) {
                co_return fail(why);
            }
        }
    }
    co_return denied;
}

task<result<topic_configs>> broker_configs(kafka::cluster& cluster, std::vector<std::string> keys) {
    constexpr std::int8_t broker_resource = 4;
    const kafka::node_id node = cluster.view().brokers.begin()->first;
    kafka::wire::describe_configs::request request;
    request.resources.push_back({broker_resource, std::to_string(node), std::move(keys)});
    CO_TRY_ASSIGN(const auto reply, co_await cluster.ask_node(node, std::move(request)));
    topic_configs configs;
    for (const auto& resource : reply.results) {
        CO_TRY(kafka::check(resource.error_code));
        for (const auto& entry : resource.configs) {
            configs.entries[entry.name] = {entry.value.value_or("")};
        }
    }
    co_return configs;
}

}  // namespace ferry::replicator
