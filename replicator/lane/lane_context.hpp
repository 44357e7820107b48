#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "checkpoint/control_log.hpp"
#include "checkpoint/journal_reader.hpp"
#include "kafka/client/producer_session.hpp"
#include "replicator/lane/lane_partition.hpp"
#include "replicator/lane/lane_plan.hpp"
#include "replicator/lane/source/fetch_budget.hpp"
#include "replicator/origins/origin_filter.hpp"
#include "replicator/subjects/schema_desk.hpp"

namespace ferry::replicator {

inline constexpr std::string_view without_marker_check =
    "Ferry cannot look for transaction markers that the target has lost, as Kafka 4.4.0 may. That takes the "
    "DescribeProducers API, and Read on the copies.";

// That producer's entry among a partition's, if it has a transaction open there.
std::optional<kafka::active_producer> open_transaction_of(
    std::int64_t producer_id, const std::vector<kafka::active_producer>& producers);

// What the tasks of one lane share: its clients, its journal and its partitions, and the few moves by which
// they hand a partition to each other. All of it lives on the lane's thread.
struct lane_context {
    lane_context(environment& environment, flow_settings settings, std::int32_t lane_index,
                 std::shared_ptr<const lane_plan> first_plan);

    [[nodiscard]] event_loop& loop() const { return env.loop; }
    [[nodiscard]] flow_meters& meters() const { return *plan->meters; }
    // The plan's, or what the lane has read itself if that is newer.
    [[nodiscard]] const checkpoint::control_state& newest_control() const {
        return control_log.state()->end() > plan->control->end() ? *control_log.state() : *plan->control;
    }
    [[nodiscard]] const checkpoint::lane_state& state() const { return chain.state(); }
    [[nodiscard]] const checkpoint::partition_record* record_of(const lane_partition& partition) const {
        return state().find(partition.source);
    }

    // Whether the scout has yet to find where MirrorMaker 2 stopped.
    [[nodiscard]] bool awaits_takeover(const lane_partition& partition) const;
    // A topic that goes both ways has the target's own records, and equal ones prove nothing.
    [[nodiscard]] bool has_only_own_records(const lane_partition& partition, bool has_saved_position) const {
        return !has_saved_position && plan->two_way.contains(partition.source.topic);
    }

    // To the committer: the partition has batches, a new position or something to drop.
    void mark_ready(lane_partition& partition);
    // To the committer: the journal must change before the partition goes on.
    void propose(lane_partition& partition, verdict change);
    // To the inspector, once what was fetched is committed.
    void doubt_source(lane_partition& partition);
    // To the inspector. What was fetched and not written is dropped.
    void doubt_target(lane_partition& partition);

    // Shows the halt, and has the partition tried again later. Gives true if it is a new one.
    bool halt_partition(lane_partition& partition, cause why, std::string explanation);
    // The same for a halt at one record, which is also written to the journal, once.
    void halt_at_record(lane_partition& partition, cause why, source_offset offset, std::string explanation);
    void halt_at_damage(lane_partition& partition, source_offset offset, const error& why);
    // The partition's next batch cannot be made. It halts, or waits for the batch's schemas.
    void meet_obstacle(lane_partition& partition, const error& why);
    void halt_for_append_time(lane_partition& partition);
    // A request for the partition failed. Elections pass in seconds, so it halts only if that goes on.
    void source_failed(lane_partition& partition, const error& why);
    void target_failed(lane_partition& partition, const error& why);
    // Whether the partition has been failing for longer than an election takes.
    bool out_of_patience(lane_partition& partition) const;
    void clear_halt(lane_partition& partition) const;

    // Says once that a feature is off, because the cluster lacks an API or keeps it from ferry.
    void notice_withheld(const kafka::cluster& cluster, const error& why, std::string_view consequence);

    // Counts the haul whose commit is now known to have happened.
    void confirm_haul(lane_partition& partition) const;

    environment& env;
    const flow_settings flow;
    const std::int32_t index;
    std::shared_ptr<const lane_plan> plan;
    const checkpoint::lane_layout layout;  // After a raise, the lane is stopped and another is started.

    // These outlive the connections, which can hold batches. A backlog cannot use up the second.
    fetch_budget budget;
    fetch_budget priority_budget;
    kafka::cluster source;
    kafka::cluster target;
    origin_filter origins;
    kafka::producer_session producer;
    checkpoint::control_log control_log;
    checkpoint::journal_reader journal;
    checkpoint::entry_chain chain;
    std::int64_t journal_end = 0;
    kafka::codec_set codecs{plan->memory->decompressed_bytes_max()};
    kafka::reencoder reencoder{codecs};
    kafka::record_reader peeking{codecs};
    schema_desk schemas;

    std::map<kafka::topic_partition, lane_partition> partitions;  // Never erased, so pointers stay good.
    std::vector<lane_partition*> ready;
    std::vector<lane_partition*> changing;  // With a change or a leftover.
    std::vector<incident> unrecorded;       // One for each halted partition at most.

    condition work_arrived;    // For the committer.
    condition routes_changed;  // For the fetcher.
    condition inspection_wanted;
    bool stopping = false;

    std::optional<std::string> problem;  // Why the lane is not committing.
    std::set<std::string> notices;

private:
    task<> await_schemas(lane_partition& partition);

    task_group awaiting_schemas_{env.loop};
};

}  // namespace ferry::replicator
