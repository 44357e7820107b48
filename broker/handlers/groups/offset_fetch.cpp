#include "kafka/wire/offset_fetch.hpp"

#include <set>

#include "broker/coordination/key_partition.hpp"
#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/permitted_topic.hpp"

namespace ferry::broker {
namespace {

using fetched_topics = std::vector<wire::offset_fetch::response_group_topic>;

wire::offset_fetch::response_partition no_offset(std::int32_t index, error_code code) {
    return {.partition_index = index, .committed_offset = -1, .error_code = code};
}

// Answers for one group.
class offset_lookup {
public:
    offset_lookup(const committed_offsets& offsets, const cluster_image& cluster, caller sender,
                  bool require_stable)
        : offsets_{offsets}, cluster_{cluster}, sender_{sender}, require_stable_{require_stable} {}

    fetched_topics all() {
        fetched_topics topics;
        for (const auto& [where, offset] : offsets_.in_force()) {
            if (!sender_.may(acl_operation::describe, resource::topic(where.topic))) {
                continue;
            }
            if (topics.empty() || topics.back().name != where.topic) {
                const topic_info* topic = cluster_.find_topic(where.topic);
                topics.push_back({where.topic, topic == nullptr ? offset.topic_id : topic->id});
            }
            topics.back().partitions.push_back(one(where));
        }
        return topics;
    }

    fetched_topics some(const std::vector<wire::offset_fetch::request_group_topic>& wanted, bool by_id) {
        fetched_topics topics;
        for (const auto& asked : wanted) {
            const auto found = permitted_topic(cluster_, sender_, acl_operation::describe, asked, by_id);
            const topic_info* topic = found.value_or(nullptr);
            auto& partitions =
                topics.emplace_back(wire::offset_fetch::response_group_topic{asked.name, asked.topic_id})
                    .partitions;
            for (const std::int32_t index : asked.partition_indexes) {
                if (topic == nullptr) {
                    partitions.push_back(no_offset(index, code_of(found)));
                } else if (answered_.insert({topic->id, index}).second) {
                    partitions.push_back(one({topic->name, index}));
                }
            }
        }
        return topics;
    }

private:
    [[nodiscard]] wire::offset_fetch::response_partition one(const topic_partition& where) const {
        // KIP-447: the open transaction may yet move the offset, and the consumer would then repeat its
        // input.
        if (require_stable_ && offsets_.is_pending(where)) {
            return no_offset(where.index, error_code::unstable_offset_commit);
        }
        const auto found = offsets_.in_force().find(where);
        if (found == offsets_.in_force().end()) {
            return no_offset(where.index, error_code::none);
        }
        return {where.index, found->second.offset, found->second.leader_epoch, found->second.metadata};
    }

    const committed_offsets& offsets_;
    const cluster_image& cluster_;
    caller sender_;
    bool require_stable_;
    partition_set answered_;  // A repeat costs the client four bytes, and would cost us its metadata.
};

// A coordinator that was deposed without knowing it would give offsets that have since been overwritten.
class leadership_checks {
public:
    explicit leadership_checks(coordinators& node) : node_{node} {}

    task<outcome<>> confirm_for(const std::string& group_id) {
        const topic_info* topic = node_.cluster().find_topic(offsets_topic);
        if (topic == nullptr) {
            co_return {};
        }
        const std::int32_t index = partition_for_key(group_id, topic->partitions.size());
        if (!verdicts_.contains(index)) {
            const outcome<> confirmed =
                co_await node_.context().storage.confirm_leadership({topic->name, index});
            verdicts_[index] = confirmed.has_value();
        }
        co_return verdicts_.at(index) ? outcome<>{} : refuse(error_code::not_coordinator);
    }

private:
    coordinators& node_;
    std::map<std::int32_t, bool> verdicts_;  // Once for each partition in a request.
};

task<outcome<fetched_topics>> fetch_group_offsets(coordinators& node, caller sender,
                                                  leadership_checks& checks,
                                                  const wire::offset_fetch::request_group& asked,
                                                  bool require_stable, bool by_id) {
    CO_TRY(sender.needs(acl_operation::describe, resource::group(asked.group_id)));
    CO_TRY(co_await checks.confirm_for(asked.group_id));
    co_return co_await node.groups().decide(
        asked.group_id, [&](group_table& table, group_step& step) -> outcome<fetched_topics> {
            const group* known = table.find(asked.group_id);
            if (known != nullptr && known->consumer() != nullptr) {
                TRY(known->consumer()->admit_fetch(
                    {.member_id = asked.member_id.value_or(""), .generation = asked.member_epoch}));
            }
            const committed_offsets none;
            offset_lookup lookup{known == nullptr ? none : known->offsets, step.cluster, sender,
                                 require_stable};
            return asked.topics ? lookup.some(*asked.topics, by_id) : lookup.all();
        });
}

// Before version 8 a request is for one group, with the same content in other fields.
task<wire::offset_fetch::response> fetch_for_one_group(coordinators& node, caller sender,
                                                       const wire::offset_fetch::request& request,
                                                       std::int16_t version) {
    wire::offset_fetch::request_group asked{.group_id = request.group_id};
    if (request.topics) {
        asked.topics.emplace();
        for (const auto& topic : *request.topics) {
            asked.topics->push_back({.name = topic.name, .partition_indexes = topic.partition_indexes});
        }
    }
    leadership_checks checks{node};
    outcome<fetched_topics> fetched =
        co_await fetch_group_offsets(node, sender, checks, asked, request.require_stable, false);
    wire::offset_fetch::response response{.error_code = code_of(fetched)};
    if (fetched) {
        for (auto& topic : *fetched) {
            response.topics.push_back({topic.name, std::move(topic.partitions)});
        }
    } else if (version < 2) {
        // It has no error of its own, and must not be taken for "no offset".
        for (const auto& topic : *request.topics) {
            auto& partitions =
                response.topics.emplace_back(wire::offset_fetch::response_topic{topic.name}).partitions;
            for (const std::int32_t index : topic.partition_indexes) {
                partitions.push_back(no_offset(index, response.error_code));
            }
        }
    }
    co_return response;
}

task<wire::offset_fetch::response> handle_offset_fetch(coordinators& node, request_context& context,
                                                       const wire::offset_fetch::request& request) {
    if (context.version() < 8) {
        co_return co_await fetch_for_one_group(node, context.sender(), request, context.version());
    }
    wire::offset_fetch::response response;
    std::set<std::string_view> answered;
    leadership_checks checks{node};
    for (const auto& asked : request.groups) {
        if (answered.insert(asked.group_id).second) {
            const auto fetched = co_await fetch_group_offsets(
                node, context.sender(), checks, asked, request.require_stable, context.version() >= 10);
            response.groups.push_back({asked.group_id, fetched.value_or(fetched_topics{}), code_of(fetched)});
        }
    }
    co_return response;
}

}  // namespace

void serve_offset_fetch(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 1, .newest = 10}, node, handle_offset_fetch);
}

}  // namespace ferry::broker
