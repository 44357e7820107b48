#include "broker/partitions/fetch.hpp"

#include "broker/handlers/topic_services.hpp"
#include "kafka/wire/fetch.hpp"

namespace ferry::broker {
namespace {

session_request to_session_request(const wire::fetch::request& request, bool by_topic_id) {
    session_request asked{request.session_id, request.session_epoch, by_topic_id};
    for (const auto& topic : request.topics) {
        for (const auto& each : topic.partitions) {
            asked.changed.push_back({{topic.topic, topic.topic_id, each.partition},
                                     each.fetch_offset,
                                     each.partition_max_bytes,
                                     each.current_leader_epoch,
                                     each.last_fetched_epoch,
                                     each.log_start_offset,
                                     each.high_watermark});
        }
    }
    for (const auto& topic : request.forgotten_topics_data) {
        for (const std::int32_t index : topic.partitions) {
            asked.forgotten.push_back({topic.topic, topic.topic_id, index});
        }
    }
    return asked;
}

// Each partition gets a copy of its topic's name, which a short request could otherwise multiply.
bool names_impossible_topic(const wire::fetch::request& request) {
    const auto too_long = [](const auto& topic) { return topic.topic.size() > topic_name_bytes_max; };
    return std::ranges::any_of(request.topics, too_long) ||
           std::ranges::any_of(request.forgotten_topics_data, too_long);
}

// Sessions and long polls outlast changes to the ACLs, so each look at a partition is checked anew.
std::function<outcome<>(const fetch_key&)> fetch_rights(const cluster_image& cluster, const caller& sender,
                                                        const wire::fetch::request& request) {
    if (!sender.acls_are_on()) {
        return {};
    }
    if (request.replica_id >= 0 || request.replica_state.replica_id >= 0) {
        const bool is_broker = sender.needs(acl_operation::cluster_action, resource::cluster()).has_value();
        return [is_broker](const fetch_key&) {
            return is_broker ? outcome<>{} : refuse(error_code::topic_authorization_failed);
        };
    }
    return [&cluster, sender](const fetch_key& key) -> outcome<> {
        if (!key.topic_id.known()) {
            return sender.needs(acl_operation::read, resource::topic(key.topic));
        }
        const topic_info* topic = cluster.find_topic(key.topic_id);
        return topic == nullptr ? refuse(error_code::unknown_topic_id)
                                : sender.needs(acl_operation::read, resource::topic(topic->name));
    };
}

// Nothing for a client without a rack, and none for one that has come to the right rack.
std::optional<node_list> brokers_nearer_to(const topic_services& node, const std::string& rack) {
    if (rack.empty()) {
        return std::nullopt;
    }
    node_list nearer;
    for (const auto& [id, broker] : node.cluster.image().brokers) {
        if (broker.rack == rack) {
            nearer.push_back(id);
        }
    }
    return has_node(nearer, node.configs.node_id()) ? node_list{} : nearer;
}

fetch_terms terms_of(const topic_services& node, request_context& context,
                     const wire::fetch::request& request) {
    const std::int64_t allowed =
        std::min(node.configs.number("fetch.max.bytes"),
                 context.meter().burst_of(quota_kind::fetched_bytes, context.client_id()));
    const auto bytes_max = std::clamp<std::int64_t>(request.max_bytes, 0, allowed);
    return {.level = request.isolation_level == 0 ? isolation::read_uncommitted : isolation::read_committed,
            .by_topic_id = context.version() >= 13,
            .bytes_min = static_cast<std::size_t>(std::clamp<std::int64_t>(request.min_bytes, 0, bytes_max)),
            .bytes_max = std::min<std::size_t>(bytes_max, context.reply_room()),
            .wait_max = std::chrono::milliseconds{request.max_wait_ms},
            .may_read = fetch_rights(node.cluster.image(), context.sender(), request),
            .nearer_brokers = brokers_nearer_to(node, request.rack_id)};
}

// Old clients lack some codes, and zstd.
void adapt_to_version(const topic_services& node, const fetch_key& key, std::int16_t version,
                      fetched_partition& answer) {
    if (version < 6 && answer.code == error_code::kafka_storage_error) {
        answer.code = error_code::not_leader_or_follower;
    }
    if (version < 10 && answer.code == error_code::none) {
        const auto replica = node.partitions.find(key.topic, key.index);
        if (replica && (*replica)->topic().config.codec == kafka::compression::zstd) {
            answer = {.code = error_code::unsupported_compression_type};
        }
    }
}

wire::fetch::response_partition to_reply_partition(std::int32_t index, fetched_partition answer,
                                                   isolation level) {
    wire::fetch::response_partition reply{.partition_index = index,
                                          .error_code = answer.code,
                                          .high_watermark = answer.offsets.high_watermark,
                                          .last_stable_offset = answer.offsets.last_stable,
                                          .log_start_offset = answer.offsets.start,
                                          .preferred_read_replica = answer.nearer_replica,
                                          .records = std::move(answer.records)};
    if (answer.diverges_at) {
        reply.diverging_epoch = {answer.diverges_at->epoch, answer.diverges_at->end_offset};
    }
    if (level == isolation::read_uncommitted) {
        reply.aborted_transactions.reset();
    }
    for (const aborted_transaction& each : answer.aborted) {
        reply.aborted_transactions->push_back({each.producer_id, each.first_offset});
    }
    return reply;
}

void add_answer(wire::fetch::response& reply, const fetch_key& key, fetched_partition answer,
                isolation level) {
    if (reply.responses.empty() || reply.responses.back().topic != key.topic ||
        reply.responses.back().topic_id != key.topic_id) {
        reply.responses.push_back({key.topic, key.topic_id});
    }
    reply.responses.back().partitions.push_back(to_reply_partition(key.index, std::move(answer), level));
}

std::size_t record_bytes_in(std::span<const fetched_partition> answers) {
    std::size_t bytes = 0;
    for (const fetched_partition& answer : answers) {
        bytes += answer.records.size_on_wire();
    }
    return bytes;
}

task<wire::fetch::response> handle_fetch(topic_services& node, request_context& context,
                                         const wire::fetch::request& request) {
    if (names_impossible_topic(request)) {
        context.close_connection("it fetches from a topic whose name is too long to exist");
        co_return {};
    }
    const fetch_terms terms = terms_of(node, context, request);
    session_request asked = to_session_request(request, terms.by_topic_id);
    // A client that is over its quota gets no records, and no new session that it would never hear of.
    const bool is_throttled = context.meter().charge(quota_kind::fetched_bytes, context.client_id(), 0);
    if (is_throttled && asked.epoch == 0) {
        asked.epoch = -1;
    }
    const auto begun = node.sessions.begin(std::move(asked), node.env.loop.now());
    if (!begun) {
        co_return {.error_code = begun.error().code};
    }
    if (is_throttled) {
        co_return {.session_id = begun->id};
    }
    std::vector<fetched_partition> answers =
        co_await fetch(node.env.loop, node.partitions, begun->positions, terms);
    const std::vector<bool> needed = node.sessions.finish(*begun, answers);
    context.meter().charge(quota_kind::fetched_bytes, context.client_id(), record_bytes_in(answers));

    wire::fetch::response reply{.session_id = begun->id};
    for (std::size_t i = 0; i < answers.size(); ++i) {
        const fetch_key& key = begun->positions[i].key;
        if (!needed[i]) {
            continue;
        }

        adapt_to_version(node, key, context.version(), answers[i]);
        add_answer(reply, key, std::move(answers[i]), terms.level);
    }
    co_return reply;
}

// On the listener for nodes. A client that names a replica id elsewhere reads as any other.
task<wire::fetch::response> handle_replica_fetch(topic_services& node, request_context& context,
                                                 const wire::fetch::request& request) {
    if (const outcome<> allowed = context.sender().needs(acl_operation::cluster_action, resource::cluster());
        !allowed) {
        co_return {.error_code = allowed.error().code};
    }
    const std::vector<fetch_position> positions = to_session_request(request, true).changed;
    std::vector<fetched_partition> answers = co_await fetch(
        node.env.loop, node.partitions, positions,
        {.by_topic_id = true,
         .bytes_min = 1,
         .bytes_max = std::min<std::size_t>(std::max(request.max_bytes, 0), context.reply_room()),
         .wait_max = std::chrono::milliseconds{request.max_wait_ms},
         .follower =
             follower_identity{request.replica_state.replica_id, request.replica_state.replica_epoch}});
    wire::fetch::response reply;
    for (std::size_t i = 0; i < answers.size(); ++i) {
        add_answer(reply, positions[i].key, std::move(answers[i]), isolation::read_uncommitted);
    }
    co_return reply;
}

}  // namespace

void serve_fetch(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 4, .newest = 18, .cancel_on_disconnect = true}, node, handle_fetch);
}

void serve_replica_fetch(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 18, .newest = 18, .cancel_on_disconnect = true}, node, handle_replica_fetch);
}

}  // namespace ferry::broker
