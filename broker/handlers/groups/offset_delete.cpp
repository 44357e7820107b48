#include "kafka/wire/offset_delete.hpp"

#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/groups/group_requests.hpp"

namespace ferry::broker {
namespace {

error_code delete_one_offset(group& known, const topic_partition& where,
                             const std::optional<std::set<std::string>>& in_use, group_step& step) {
    if (step.cluster.find_partition(where.topic, where.index) == nullptr) {
        return error_code::unknown_topic_or_partition;
    }
    if (!in_use || in_use->contains(where.topic)) {
        return error_code::group_subscribed_to_topic;
    }
    if (known.offsets.in_force().contains(where) || known.offsets.is_pending(where)) {
        known.drop_offsets({where}, step);
    }
    return error_code::none;
}

outcome<wire::offset_delete::response> delete_offsets(group_table& table, const caller& sender,
                                                      const wire::offset_delete::request& request,
                                                      group_step& step) {
    TRY(check_group_id(request.group_id));
    group* known = table.find(request.group_id);
    if (known == nullptr) {
        return refuse(error_code::group_id_not_found);
    }
    if (known->has_members() && known->summary().protocol_type != consumer_protocol_type) {
        return refuse(error_code::non_empty_group);
    }
    const std::optional<std::set<std::string>> in_use = known->topics_in_use(step.cluster);
    wire::offset_delete::response response;
    for (const auto& topic : request.topics) {
        auto& results =
            response.topics.emplace_back(wire::offset_delete::response_topic{topic.name}).partitions;
        const outcome<> allowed = sender.needs(acl_operation::read, resource::topic(topic.name));
        for (const auto& [index] : topic.partitions) {
            results.push_back({index, allowed ? delete_one_offset(*known, {topic.name, index}, in_use, step)
                                              : code_of(allowed)});
        }
    }
    return response;
}

void audit_deleted_offsets(const caller& sender, const std::string& group_id,
                           const wire::offset_delete::response& done) {
    for (const auto& topic : done.topics) {
        const auto count = std::ranges::count(topic.partitions, error_code::none,
                                              &wire::offset_delete::response_partition::error_code);
        if (count > 0) {
            sender.changed(fmt::format("deleted the offsets of group {} for {} partitions of {}", group_id,
                                       count, topic.name));
        }
    }
}

task<wire::offset_delete::response> handle_offset_delete(coordinators& node, request_context& context,
                                                         const wire::offset_delete::request& request) {
    if (const outcome<> allowed =
            context.sender().needs(acl_operation::remove, resource::group(request.group_id));
        !allowed) {
        co_return {.error_code = allowed.error().code};
    }
    const auto answer =
        co_await node.groups().decide(request.group_id, [&](group_table& table, group_step& step) {
            return delete_offsets(table, context.sender(), request, step);
        });
    if (answer) {
        audit_deleted_offsets(context.sender(), request.group_id, *answer);
    }
    co_return answer.value_or(wire::offset_delete::response{.error_code = code_of(answer)});
}

}  // namespace

void serve_offset_delete(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 0}, node, handle_offset_delete);
}

}  // namespace ferry::broker
