#include "tests/simulation/scenario/clients/replicas.hpp"

#include "kafka/client/leader_queries.hpp"
#include "kafka/client/log_access.hpp"

namespace ferry::simulation {
namespace {

struct offset_range {
    std::int64_t start = 0;
    std::int64_t end = 0;
};

task<result<std::vector<kafka::node_id>>> replicas_in_sync(kafka::cluster& kafka,
                                                           kafka::topic_partition which) {
    kafka::wire::metadata::request request{.allow_auto_topic_creation = false};
    request.topics->push_back({.name = which.topic});
    CO_TRY_ASSIGN(const auto reply, co_await kafka.ask_any(request));
    for (const auto& partition : reply.topics.at(0).partitions) {
        if (partition.partition_index == which.partition &&
            partition.isr_nodes.size() == partition.replica_nodes.size()) {
            co_return partition.isr_nodes;
        }
    }
    co_return fail(error_kind::refused, "a replica is out of sync");
}

// An event for each batch, be it a marker or aborted.
task<result<>> read_replica(kafka::cluster& kafka, kafka::node_id node, kafka::topic_partition which,
                            offset_range range, history& batches) {
    while (range.start < range.end) {
        kafka::wire::fetch::request request{.max_bytes = mib, .rack_id = fmt::format("rack{}", node)};
        request.topics.push_back(
            {.topic = which.topic,
             .partitions = {
                 {.partition = which.partition, .fetch_offset = range.start, .partition_max_bytes = mib}}});
        CO_TRY_ASSIGN(
            const auto reply,
            co_await kafka.ask_node(node, request, {.version_max = kafka::last_fetch_version_by_name}));
        const shared_bytes& records = reply.responses.at(0).partitions.at(0).records;
        const std::int64_t before = range.start;
        for (kafka::batch_splitter each{records.view()}; each.has_next() && range.start < range.end;) {
            CO_TRY_ASSIGN(const kafka::batch_view batch, each.next());
            batches.push_back({.kind = event_kind::replica,
                               .client = std::to_string(node),
                               .record = digest_of(as_text(batch.shared_from(records).view())),
                               .offset = batch.base_offset});
            range.start = batch.next_offset();
        }
        if (range.start == before) {
            co_return fail(error_kind::refused, "the replica does not serve it yet");
        }
    }
    co_return {};
}

// A deletion that was not answered may have reached only some replicas.
std::int64_t deleted_until(const history& events, const std::string& log) {
    std::int64_t end = 0;
    for (const event& seen : events) {
        if (seen.kind == event_kind::deleted && seen.log == log) {
            end = std::max(end, seen.end);
        }
    }
    return end;
}

task<result<history>> read_all_replicas(kafka::cluster& kafka, kafka::topic_partition which,
                                        std::int64_t from) {
    constexpr auto level = kafka::isolation::read_uncommitted;
    CO_TRY(co_await kafka.refresh({which.topic}));
    CO_TRY_ASSIGN(const auto nodes, co_await replicas_in_sync(kafka, which));
    offset_range range;
    CO_TRY_ASSIGN(range.start, co_await kafka::list_offset(kafka, which, kafka::earliest_offset, level));
    CO_TRY_ASSIGN(range.end, co_await kafka::list_offset(kafka, which, kafka::latest_offset, level));
    range.start = std::max(range.start, from);
    history batches;
    for (const kafka::node_id node : nodes) {
        CO_TRY(co_await read_replica(kafka, node, which, range, batches));
    }
    co_return batches;
}

}  // namespace

task<> read_replicas(stage& scene, observer& clients, std::string region) {
    kafka::cluster& kafka = clients.cluster(region);
    for (const kafka::topic_partition& which : data_partitions(kafka)) {
        const std::int64_t from = deleted_until(scene.events(), scene.log_name(region, which));
        result<history> batches = co_await read_all_replicas(kafka, which, from);
        for (; !batches; batches = co_await read_all_replicas(kafka, which, from)) {
            co_await scene.pause(100ms, 300ms);
        }
        // Each replica is compacted at its own pace.
        if (scene.script.has(trait::compacted)) {
            continue;
        }
        for (event& batch : *batches) {
            batch.log = scene.log_name(region, which);
            scene.note(std::move(batch));
        }
    }
}

}  // namespace ferry::simulation
