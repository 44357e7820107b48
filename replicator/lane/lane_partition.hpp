#pragma once

#include <optional>

#include "base/async/backoff.hpp"
#include "replicator/lane/history/reconcile.hpp"
#include "replicator/lane/lag_tracker.hpp"
#include "replicator/lane/partition_pipe.hpp"
#include "replicator/status/flow_status.hpp"

namespace ferry::replicator {

// One side of a partition, as the inspector last found it.
struct route {
    kafka::uuid topic_id;
    kafka::node_id leader = kafka::no_node;
    std::int32_t leader_epoch = -1;

    static route to(const kafka::cluster_view& view, const kafka::topic_partition& which) {
        const kafka::partition_view* partition = view.partition(which);
        if (partition == nullptr) {
            return {};
        }
        return {view.topic(which.topic)->id, view.leader_of(which), partition->leader_epoch};
    }

    friend bool operator==(const route&, const route&) = default;
};

// A follower to which the source's leader has sent us (KIP-392).
struct detour {
    kafka::node_id follower = kafka::no_node;
    instant until;
};

// An open transaction of this lane whose marker the target lost.
enum class leftover : std::uint8_t { none, to_commit, to_abort };

// Where a partition stands under the present producer epoch. A new epoch starts it afresh.
//
//   unverified --inspector--> [change, committed] --> verified --any surprise--> drained --> unverified
struct partition_term {
    bool verified = false;           // Both sides were found to continue the journal's history.
    std::uint64_t verification = 0;  // Counts up, so that older evidence is recognised.
    std::uint64_t claim = 0;         // Under which it is being fetched. 0 has the fetcher make a new one.
    route source;
    route target;
    std::optional<detour> nearby;
    std::optional<verdict> change;
    leftover left_open = leftover::none;
    route searched;  // The target when it was last found to have no leftover.
    bool drop_unsent = false;
    bool awaits_schemas = false;
    bool listed_ready = false;
    bool in_transaction = false;  // The transaction under way will journal its position,
    bool added = false;           // and may write to it.

    [[nodiscard]] bool fetching() const { return verified && !change; }
    [[nodiscard]] kafka::node_id fetches_from() const { return nearby ? nearby->follower : source.leader; }
};

// A halt that clears by itself, and the position at which it began.
struct trouble {
    halt shown;
    source_offset position;
};

struct lane_partition {
    kafka::topic_partition source;
    kafka::topic_partition target;
    const ready_topic* topic = nullptr;  // In the lane's plan. Null while the partition is not in it.
    bool paused = false;
    bool has_priority = false;
    source_offset refill_end;  // The copy was lost. Up to here, what came from the target goes back too.

    std::optional<stopping_point> takeover;  // The scout's finding, until the journal has it.

    partition_term term;
    partition_pipe pipe;
    lag_tracker lag;
    std::optional<std::int64_t> blocking_producer_id;
    std::optional<source_ends> first_blocked;  // When the open source transaction was first seen.

    std::optional<trouble> halted;
    std::optional<instant> failing_since;
    instant inspect_at;
    backoff pauses{10ms, 2s};
    backoff pauses_when_halted{1s, 10s};

    std::optional<haul> unconfirmed;  // Its commit was asked for, and is not known to have happened.
    std::int64_t copied_records = 0;
    std::int64_t copied_bytes = 0;
    std::int64_t reencoded_records = 0;
    std::int64_t filtered_records = 0;
    std::int64_t dead_letters = 0;
    moving_summary age_at_read;  // These two in milliseconds.
    moving_summary latency;
    moving_summary bytes;
};

}  // namespace ferry::replicator
