#pragma once

#include <string>
#include <vector>

#include "base/io/address.hpp"
#include "base/planted_bugs.hpp"
#include "base/time.hpp"

namespace ferry::simulation {

inline constexpr const char* topic_name = "orders";
inline constexpr const char* group_name = "billing";
inline constexpr std::uint16_t broker_port = 9092;
inline constexpr std::uint16_t peer_port = 9093;
inline constexpr duration fence_hold = 8s;

enum class topology : std::uint8_t { standby, active_active, chain, fan_out, mesh, alone };
enum class episode : std::uint8_t { planned, cancelled, contested, forced };

// How the topic, the clusters and the applications differ from the plainest.
enum class trait : std::uint8_t {
    compacted,
    append_time,
    odd_timestamps,
    acls,
    membership,
    rewinds,
    writing_group,
    one_topic_scope,
    stragglers,
};

// A change to a log's history. A run has at most one.
enum class upheaval : std::uint8_t {
    none,
    source_recreated,
    source_truncated,
    source_rebuilt,
    target_recreated,
    target_truncated,
    target_rebuilt,
};

enum class fault_kind : std::uint8_t {
    kill,
    restart,
    freeze,
    power_cut,
    lost_pages,
    full_disk,
    damage,
    lost_marker,
    partition,
    one_way_partition,
    slow_link,
    reset,
    lost_reply,
    torn_request,
    late_request,
    clock_jump,
    retention,
    copy_retention,
    refusal,
    reverted_fence,
    more_lanes,
    // Only where a region has several nodes.
    split,
    clog,
    lost_logs,
    election,
    reassignment,
};

// A setting that gives up a promise. The checker must notice.
enum class weakness : std::uint8_t { none, no_sync, at_least_once };

struct flow_plan {
    std::string from;
    std::string to;

    [[nodiscard]] std::string name() const { return from + "-to-" + to; }
};

// The nodes of each region. Each list begins with node 0.
struct cluster_shape {
    int nodes = 1;
    int voters = 0;
    int controllers_only = 0;
    bool syncs = true;  // If not, power fails only on the one node that may lose records.
};

// What a seed decides before the run begins.
struct plan {
    std::uint64_t seed = 0;
    topology shape{};
    cluster_shape cluster;
    bool keeps_names = false;
    int partitions = 1;
    int lanes = 1;
    int instances = 1;
    duration commit_interval{};
    duration request_timeout{};
    duration wan_delay{};
    int segment_bytes = 0;

    std::vector<trait> traits;
    upheaval change = upheaval::none;
    std::vector<episode> episodes;  // Each that promotes is followed by a failback, except perhaps the last.
    bool ends_at_home = true;
    std::vector<fault_kind> faults;
    duration fault_time{};
    weakness flaw = weakness::none;
    bug planted = bug::none;

    [[nodiscard]] bool has(fault_kind fault) const;
    [[nodiscard]] bool has(trait wanted) const;
    [[nodiscard]] bool has(episode wanted) const;
    [[nodiscard]] bool is_replicated() const { return cluster.nodes > 1; }
    [[nodiscard]] std::string host_of(const std::string& region, int node) const;
    [[nodiscard]] std::vector<address> bootstrap(const std::string& region) const;
    // Whether applications only ever write on east.
    [[nodiscard]] bool is_one_way() const;
    // Where they write from the start.
    [[nodiscard]] std::vector<std::string> writing_regions() const;
    [[nodiscard]] std::vector<std::string> regions() const;
    // Upstream first.
    [[nodiscard]] std::vector<flow_plan> flows() const;
    // What a flow out of that region calls its copy of the topic.
    [[nodiscard]] std::string copy_name(const std::string& from, const std::string& topic) const;
    // The file that each instance of ferry reads.
    [[nodiscard]] std::string configuration(int more_lanes) const;
    [[nodiscard]] std::string summary() const;
};

// Each region is one broker.
plan plan_for(std::uint64_t seed);
// Each is a cluster. Most runs have only one, and no flow.
plan cluster_plan_for(std::uint64_t seed);

std::string_view name_of(fault_kind fault);
std::string_view name_of(upheaval change);

}  // namespace ferry::simulation
