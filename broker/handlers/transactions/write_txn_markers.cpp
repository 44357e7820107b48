#include "kafka/wire/write_txn_markers.hpp"

#include "broker/handlers/coordinators.hpp"

namespace ferry::broker {
namespace {

task<error_code> write_requested_marker(coordinators& node, caller sender,
                                        const wire::write_txn_markers::request_marker& asked,
                                        topic_partition where) {
    if (node.cluster().find_partition(where.topic, where.index) == nullptr) {
        co_return error_code::unknown_topic_or_partition;
    }
    if (asked.producer_id < 0 || asked.producer_epoch < 0) {
        co_return error_code::invalid_request;
    }
    const auto type = asked.transaction_result ? kafka::control_type::commit : kafka::control_type::abort;
    const error_code code =
        co_await node.write_marker_here(where, {.producer_id = asked.producer_id,
                                                .producer_epoch = asked.producer_epoch,
                                                .outcome = {type, asked.coordinator_epoch}});
    if (code == error_code::none) {
        sender.changed(fmt::format("{} the transaction of producer {} in {}",
                                   asked.transaction_result ? "committed" : "aborted", asked.producer_id,
                                   where.text()));
    }
    co_return code;
}

// How `kafka-transactions abort` ends a transaction that hangs.
task<wire::write_txn_markers::response> handle_write_txn_markers(
    coordinators& node, request_context& context, const wire::write_txn_markers::request& request) {
    const caller sender = context.sender();
    // The first is an operator's right, and the second a broker's.
    const outcome<> allowed = sender.may(acl_operation::alter, resource::cluster())
                                  ? outcome<>{}
                                  : sender.needs(acl_operation::cluster_action, resource::cluster());
    wire::write_txn_markers::response response;
    for (const auto& marker : request.markers) {
        auto& topics =
            response.markers.emplace_back(wire::write_txn_markers::response_marker{marker.producer_id})
                .topics;
        for (const auto& topic : marker.topics) {
            auto& results =
                topics.emplace_back(wire::write_txn_markers::response_topic{topic.name}).partitions;
            for (const std::int32_t index : topic.partition_indexes) {
                const error_code code =
                    allowed ? co_await write_requested_marker(node, sender, marker, {topic.name, index})
                            : code_of(allowed);
                results.push_back({index, code});
            }
        }
    }
    co_return response;
}

}  // namespace

void serve_write_txn_markers(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 1, .newest = 2}, node, handle_write_txn_markers);
}

}  // namespace ferry::broker
