#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checkpoint/failover/operation.hpp"
#include "checkpoint/lane_state.hpp"
#include "kafka/client/leader_queries.hpp"
#include "replicator/config/settings.hpp"
#include "replicator/mirror_maker/stopping_point.hpp"

// Compares what the journal says of a partition with what both clusters say now, and decides where copying
// goes on. Every way in which history can change under the mirror is decided here, without I/O.
namespace ferry::replicator {

struct source_facts {
    std::string cluster_id;
    kafka::uuid topic_id;
    checkpoint::source_offset log_start;
    checkpoint::source_offset high_watermark;
    kafka::epoch_end last_epoch_end;  // For the last epoch that was read.
    std::int64_t seen_uncopied = 0;   // Under the journal's topic id, as far as this process saw.
};

// Where the target lost the end of its log.
struct target_cut {
    checkpoint::target_offset at;
    checkpoint::source_offset first_lost;
};

struct target_facts {
    std::string topic;
    kafka::uuid topic_id;
    std::int32_t leader_epoch = -1;
    checkpoint::target_offset log_start;
    checkpoint::target_offset log_end;
    kafka::epoch_end checked_epoch_end;  // For the record's target_epoch.
    std::optional<target_cut> cut;
    bool has_foreign_producer = false;  // The log holds batches of a producer that is not this lane.
    // The topic goes both ways under one name, so it has records of its own, and none is from this lane.
    bool holds_only_its_own = false;
};

struct circumstances {
    const flow_settings& flow;
    wall_time now;
    std::int64_t control_end = 0;
    bool reseeded = false;  // An operator has asked for the copy to be replaced.
};

// For the journal. It must be committed before the partition is read.
struct verdict {
    checkpoint::partition_record record;
    std::vector<checkpoint::incident> incidents;
};

// Whether the partition's copy was empty when the flow took it on, has had none of its records since, and has
// a name that only a mirror would write to. Whoever writes there first then keeps it.
bool must_write_first(const checkpoint::partition_record& known, const flow_settings& flow);

// For a partition that the journal does not know. Without `start` it begins at the log's start.
verdict adopt(const kafka::topic_partition& which, std::optional<checkpoint::source_offset> start,
              const source_facts& source, const target_facts& target, const circumstances& around);

// The same where MirrorMaker 2 has begun the copy.
verdict take_over(const kafka::topic_partition& which, const stopping_point& stop, const source_facts& source,
                  const target_facts& target, const circumstances& around);

// For one that it knows. A held one is released: call it only once the operator has resumed it.
verdict reconcile(const checkpoint::partition_record& known, const source_facts& source,
                  const target_facts& target, const circumstances& around);

// Moves a failed-over partition to the row's end without copying, if it is still at the row's position.
verdict pass_over(const checkpoint::partition_record& known, const checkpoint::partition_row& row,
                  const std::string& source_cluster_id);

verdict mark_deleted(const checkpoint::partition_record& known, std::int64_t seen_uncopied,
                     const circumstances& around);

std::string explain_changed_cluster(const flow_settings& flow, std::string_view known_id,
                                    std::string_view seen_id);

// The lowest offset from which the target may have lost copied records. A leader epoch that was learned late
// gives a false alarm, so check it against the log. `overlap` is where a write landed among copied records.
std::optional<checkpoint::target_offset> suspected_cut(const checkpoint::partition_record& known,
                                                       const target_facts& target,
                                                       std::optional<checkpoint::target_offset> overlap);

}  // namespace ferry::replicator
