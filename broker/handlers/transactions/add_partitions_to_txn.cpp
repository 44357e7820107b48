#include "kafka/wire/add_partitions_to_txn.hpp"

#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/transactions/fencing_code.hpp"

namespace ferry::broker {
namespace {

outcome<> may_add_topic(const caller& sender, const std::string& topic) {
    return is_internal_topic(topic) ? refuse(error_code::topic_authorization_failed)
                                    : sender.needs(acl_operation::write, resource::topic(topic));
}

// All of the partitions are added, or none.
task<wire::add_partitions_to_txn::response> handle_add_partitions_to_txn(
    coordinators& node, request_context& context, const wire::add_partitions_to_txn::request& request) {
    wire::add_partitions_to_txn::response response;
    std::vector<topic_partition> partitions;
    const outcome<> owns_id =
        context.sender().needs(acl_operation::write, resource::transactional_id(request.transactional_id));
    bool all_fine = owns_id.has_value();
    for (const auto& topic : request.topics) {
        auto& results =
            response.results_by_topic.emplace_back(wire::add_partitions_to_txn::response_topic{topic.name})
                .results_by_partition;
        const outcome<> allowed = owns_id ? may_add_topic(context.sender(), topic.name) : owns_id;
        for (const std::int32_t index : topic.partitions) {
            if (!allowed || node.cluster().find_partition(topic.name, index) == nullptr) {
                all_fine = false;
                results.push_back(
                    {index, allowed ? error_code::unknown_topic_or_partition : code_of(allowed)});
            } else {
                partitions.push_back({topic.name, index});
                results.push_back({index, error_code::operation_not_attempted});
            }
        }
    }
    if (!all_fine) {
        co_return response;
    }

    const outcome<> added = co_await node.transactions().add(
        request.transactional_id, {request.producer_id, request.producer_epoch}, partitions);
    for (auto& topic : response.results_by_topic) {
        for (auto& partition : topic.results_by_partition) {
            partition.partition_error_code = for_client(code_of(added), context.version() >= 2);
        }
    }
    co_return response;
}

}  // namespace

void serve_add_partitions_to_txn(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 3}, node, handle_add_partitions_to_txn);
}

}  // namespace ferry::broker
