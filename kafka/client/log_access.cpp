#include "kafka/client/log_access.hpp"

#include "kafka/wire/produce.hpp"

namespace ferry::kafka {
namespace {

result<node_id> require_leader(const cluster& kafka, const topic_partition& which) {
    const node_id leader = kafka.view().leader_of(which);
    if (leader == no_node) {
        return fail(to_error(error_code::leader_not_available));
    }
    return leader;
}

std::vector<aborted_start> aborted_in(const wire::fetch::response_partition& reply) {
    std::vector<aborted_start> aborted;
    if (reply.aborted_transactions) {
        for (const auto& transaction : *reply.aborted_transactions) {
            aborted.push_back({transaction.producer_id, transaction.first_offset});
        }
    }
    return aborted;
}

result<log_page> open_page(const wire::fetch::response_partition& reply, std::int64_t offset) {
    TRY(check(reply.error_code));
    log_page page{.bytes = reply.records,
                  .next_offset = offset,
                  .last_stable_offset = reply.last_stable_offset,
                  .aborted = aborted_in(reply)};
    committed_filter filter{page.aborted};
    for (batch_splitter batches{page.bytes.view()}; batches.has_next();) {
        TRY_ASSIGN(const batch_view batch, batches.next());
        TRY_ASSIGN(const batch_role role, filter.classify(batch));
        if (role == batch_role::data) {
            TRY(batch.check_crc());
            page.batches.push_back(batch);
        }
        page.next_offset = std::max(page.next_offset, batch.next_offset());
    }
    return page;
}

}  // namespace

committed_filter filter_for(const wire::fetch::response_partition& reply) {
    return committed_filter{aborted_in(reply)};
}

task<result<log_page>> read_page(cluster& kafka, topic_partition which, std::int64_t offset,
                                 page_options options) {
    CO_TRY_ASSIGN(const node_id leader, require_leader(kafka, which));
    wire::fetch::request request{
        .min_bytes = 1,
        .max_bytes = options.bytes,
        .isolation_level = std::to_underlying(options.level),
    };
    request.topics.push_back({
        .topic = which.topic,
        .partitions = {{.partition = which.partition,
                        .fetch_offset = offset,
                        .partition_max_bytes = options.bytes}},
    });
    const call_options call{.version_max = last_fetch_version_by_name};
    CO_TRY_ASSIGN(const auto reply, co_await kafka.ask_node(leader, std::move(request), call));
    CO_TRY(check(reply.error_code));
    if (reply.responses.empty() || reply.responses.front().partitions.empty()) {
        co_return fail(error_kind::unreachable, "the broker is throttling reads");
    }
    co_return open_page(reply.responses.front().partitions.front(), offset);
}

task<result<std::int64_t>> append_batch(cluster& kafka, topic_partition which, shared_bytes batch,
                                        std::optional<std::string> transactional_id) {
    CO_TRY_ASSIGN(const node_id leader, require_leader(kafka, which));
    wire::produce::request request{
        .transactional_id = std::move(transactional_id),
        .acks = -1,
        .timeout_ms = kafka.broker_timeout_ms(),
        .topic_data = {{.name = which.topic, .partition_data = {{which.partition, std::move(batch)}}}},
    };
    CO_TRY_ASSIGN(const auto reply, co_await kafka.ask_node(leader, std::move(request)));
    if (reply.responses.empty() || reply.responses.front().partition_responses.empty()) {
        co_return fail(error_kind::malformed, "the reply omits the partition");
    }
    const auto& outcome = reply.responses.front().partition_responses.front();
    if (outcome.error_code != error_code::none) {
        co_return fail(to_error(outcome.error_code, outcome.error_message.value_or("")));
    }
    co_return outcome.base_offset;
}

}  // namespace ferry::kafka
