#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checkpoint/incident.hpp"
#include "replicator/status/moving_summary.hpp"

// What a flow says of itself. Status, metrics and health are all drawn from it. A value that is not known
// is absent, never zero.
namespace ferry::replicator {

using checkpoint::cause;
using checkpoint::incident;

enum class flow_state : std::uint8_t {
    starting,
    running,
    degraded,  // Copying, but some partition is halted or some topic cannot be copied.
    stalled,   // A cluster is unreachable or a lane cannot commit. It is retried for ever.
    paused,
    standby,  // Other instances hold every lane.
    blocked,  // Something that only an operator can change stops the whole flow. It is checked again.
    stopping,
    retired,      // An operator has ended it for good.
    failed_over,  // The applications of all its topics are on the target, so it copies nothing.
};

std::string_view name_of(flow_state state);

struct halt {
    cause why{};
    std::string explanation;  // With the next step.
    wall_time since;
};

// For MirrorMaker 2's metrics. Only the lane's holder has it.
struct recent_traffic {
    recent_values age_at_read_ms;
    recent_values latency_ms;  // Weighted by records.
    double bytes_per_second = 0;
};

struct partition_status {
    std::string topic;  // The source's name.
    std::string target_topic;
    std::int32_t partition = 0;
    std::int32_t lane = 0;
    bool paused = false;
    std::optional<halt> halted;

    std::optional<std::int64_t> position;    // The next source offset to copy; all before it is committed.
    std::optional<std::int64_t> source_end;  // The high watermark.
    std::optional<std::int64_t> lag_records;
    std::optional<std::int64_t> blocked_records;  // Behind an open source transaction.
    std::optional<std::int64_t> blocking_producer_id;
    std::optional<double> blocked_seconds;  // For how long that one transaction has held them up.
    std::optional<double> lag_seconds;
    std::optional<double> retention_headroom_seconds;  // Infinite if nothing uncopied can expire.

    // Committed by the lane's holder, since it took the lane.
    std::int64_t copied_records = 0;
    std::int64_t copied_bytes = 0;
    std::int64_t reencoded_records = 0;
    std::int64_t filtered_records = 0;
    std::int64_t dead_letters = 0;
    // Over the life of the flow, from the journal.
    std::int64_t lost_records = 0;
    std::map<cause, std::int64_t> incident_counts;
    recent_traffic recent;
};

// From a batch's newest timestamp to its commit on the target, weighted by its records.
struct latency_histogram {
    static constexpr std::array bounds_seconds{0.025, 0.05, 0.1,  0.25, 0.5,   1.0,   2.5,
                                               5.0,   10.0, 30.0, 60.0, 300.0, 3600.0};

    std::array<std::int64_t, bounds_seconds.size() + 1>
        counts{};  // Not cumulative; the last is the overflow.
    double sum_seconds = 0;

    void observe(double seconds, std::int64_t records);
};

struct lane_status {
    std::int32_t index = 0;
    std::string transactional_id;
    std::optional<std::string> problem;  // Why it is not committing.
    std::string instance;                // That holds it, or last did. Empty if none is known.
    bool is_here = true;
};

enum class cluster_role : std::uint8_t { source, target };

inline constexpr std::array<std::string_view, 9> error_causes{"unreachable", "timed_out", "denied",
                                                              "refused",     "fenced",    "not_found",
                                                              "unsupported", "malformed", "other"};

// Who makes ferry wait: a cluster's quota, or the flow's own `bandwidth`.
enum class throttler : std::uint8_t { source, target, bandwidth };
inline constexpr std::array<std::string_view, 3> throttlers{"source", "target", "bandwidth"};

struct cluster_status {
    std::string alias;
    std::optional<std::string> cluster_id;
    std::optional<std::string> problem;                      // Absent while it answers.
    std::array<std::int64_t, error_causes.size()> errors{};  // That this instance has met.
};

// A selected topic that cannot be copied yet, such as one that ferry may not create.
struct blocked_topic {
    std::string topic;
    std::string explanation;
};

enum class group_state : std::uint8_t {
    synced,
    waiting,  // For records that the group has consumed, or for its application's output, to be copied.
    active,   // It has members on the target, so its offsets there are left alone.
    moved,    // It has committed on the target, or an operator moved it. It is left alone for good.
    failed,   // It cannot be read, translated or written. It is tried again.
};

std::string_view name_of(group_state state);

struct group_status {
    std::string name;
    group_state state = group_state::synced;
    std::string explanation;  // Unless it is synced.
    std::int32_t partitions = 0;
    // Summed over its partitions in this flow.
    std::optional<std::int64_t> source_lag_records;
    std::optional<std::int64_t> target_lag_records;
    std::int64_t reread_at_most = 0;  // Not 0 where no offset can be exact, as where two origins interleave.
    // The age of the latest moment whose source offsets are all translated in the journal.
    std::optional<double> checkpoint_age_seconds;
    recent_values checkpoint_latency_ms;  // Of writes to MirrorMaker 2's checkpoints topic.
};

struct group_report {
    std::vector<group_status> groups;
    std::vector<std::string> notices;
};

// A topic that is failed over, or that has a fence for another reason.
struct failover_topic {
    std::string topic;
    std::string operation;  // Its id.
    bool is_failed_over = false;
    // acl or size while one stands. Otherwise pending, until the source is back; broken; lifting; or
    // unfenced.
    std::string fence;
    std::optional<std::int64_t> stranded_records;
    std::optional<double> stranded_headroom_seconds;  // Until the source may drop the first of them.

    [[nodiscard]] bool is_fenced() const { return fence == "acl" || fence == "size"; }
};

struct operation_summary {
    std::string id;
    std::string kind;
    std::string state;
    bool is_active = false;
    wall_time asked;
    std::string caller;
    std::string detail;  // What it waits for, or why it did not succeed.
};

// From the journal, so it is the same on every instance.
struct failover_status {
    std::vector<failover_topic> topics;
    std::vector<operation_summary> operations;  // The latest, oldest first.
    std::vector<std::string> next_steps;        // For the operator.
};

struct flow_status {
    std::string name;
    flow_state state = flow_state::starting;
    std::optional<std::string> problem;  // Why it is stalled or blocked.
    std::string delivery;                // As in the configuration.
    cluster_status source;
    cluster_status target;
    std::vector<lane_status> lanes;            // By index, on whichever instance they run.
    std::vector<partition_status> partitions;  // By topic and number.
    std::vector<blocked_topic> blocked_topics;
    std::vector<group_status> groups;  // By name. The instance that holds lane 0 syncs them.
    std::vector<incident> incidents;   // The latest, oldest first.
    std::vector<std::string> notices;  // Features that are off, and why.
    failover_status failover;
    latency_histogram latency;
    std::optional<std::string> config_problem;  // Why the file on disk is not the one in effect.
    std::array<double, throttlers.size()> throttled_seconds{};
    std::string instance;     // The one that answers.
    bool is_complete = true;  // False while some lane's partitions may be missing.

    // Whether this instance runs the lane.
    [[nodiscard]] bool holds(std::int32_t lane) const;
    // The longest of the whole flow. Not known unless that of every partition is.
    [[nodiscard]] std::optional<double> lag_seconds() const;
};

}  // namespace ferry::replicator
