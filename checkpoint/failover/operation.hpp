#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "kafka/client/cluster_view.hpp"

// A failover or one of its relatives, as the control log tells it. The enums' numbers are stored.
namespace ferry::checkpoint {

enum class operation_kind : std::uint8_t { planned = 1, forced, failback, rescue, undo, drill };
enum class operation_state : std::uint8_t { running = 1, rolling_back, succeeded, failed, cancelled };
enum class rescue_choice : std::uint8_t { none, append, side_topic, leave };

enum class step_kind : std::uint8_t {
    check = 1,
    fence,
    drain,
    await_groups,
    recount,
    stop_lanes,
    commit_offsets,
    prepare,
    promote,
    grant,
    count_stranded,
    unfence,
    reverse,
    roll_back,
    set_aside,
    move_position,
    recall,
    demote,
    rehearse_offsets,
    compare,
    canary,
    clean_up,
};

std::string_view name_of(operation_kind kind);
std::string_view name_of(step_kind step);
std::string_view name_of(operation_state state);

enum class severity : std::uint8_t { note = 1, warning, blocker };

struct finding {
    severity level{};
    std::string code;  // For programs.
    std::string text;  // With the next step.

    friend bool operator==(const finding&, const finding&) = default;
};

struct scoped_topic {
    std::string name;  // The source's.
    std::string copy;
    // What applications write on the target. Empty if they never write this topic, since it is itself a copy.
    std::string local;
    std::int32_t partitions = 0;

    // Under another name, the reverse flow could not find the way back.
    [[nodiscard]] bool is_reversible() const { return local == name; }
};

// Offsets that are not known are -1.
struct partition_row {
    kafka::topic_partition source;
    kafka::uuid source_topic_id;
    std::int64_t position = -1;
    std::int64_t source_end = -1;
    std::int64_t target_end = -1;
    std::int64_t local_end = -1;  // Where the applications' records begin on the target.
    // The position, unless the source has since lost or dropped records around it.
    std::int64_t stranded_from = -1;
    std::int64_t stranded = -1;  // Records, from there to the source's end.
    std::optional<wall_time> caught_up;
    std::optional<wall_time> expires;  // When the source may drop the first stranded record.
    std::string halted;

    friend bool operator==(const partition_row&, const partition_row&) = default;
};

using partition_rows = std::map<kafka::topic_partition, partition_row>;

struct offset_row {
    kafka::topic_partition source;
    std::int64_t on_source = -1;
    std::int64_t on_target = -1;
};

struct group_row {
    std::string name;
    std::string left_alone;  // Why. Empty if its offsets were committed.
    std::int64_t reread_at_most = 0;
    std::vector<offset_row> offsets;
};

struct reverse_flow {
    std::string name;  // Empty for a one-way migration.
    std::string journal_topic;
    bool is_derived = false;
};

// All that is fixed when an operation begins.
struct operation_request {
    operation_kind kind{};
    std::string request_id;
    std::string caller;
    std::string runner;  // The instance that carries it out first.
    wall_time asked;
    std::optional<wall_time>
        deadline;  // It is rolled back if it has not passed its point of no return by then.
    std::vector<step_kind> plan;
    std::string source_cluster_id;
    std::string target_cluster_id;

    bool is_whole = false;  // It also covers the topics that the flow would find later.
    std::vector<scoped_topic> topics;
    std::vector<std::string> groups;
    reverse_flow reverse;
    bool producers_stopped = false;
    bool keeps_groups = false;
    rescue_choice choice{};

    // What the check found. The operation takes these over.
    std::vector<finding> findings;
    std::vector<partition_row> partitions;
};

struct step_record {
    step_kind kind{};
    wall_time began;
    wall_time ended;
    std::string note;
};

// Rows replace those of their name.
struct report_part {
    std::vector<finding> findings;
    std::vector<partition_row> partitions;
    std::vector<group_row> groups;
    std::vector<std::string> bystanders;  // The target's own topics at promotion, which do not go back.
};

// Later ones are dropped, so that a fence that is reverted again and again cannot fill the memory.
inline constexpr std::size_t findings_max = 200;

struct operation {
    std::int32_t number = 0;  // From 1, in each journal.
    operation_request request;
    operation_state state = operation_state::running;
    operation_state verdict = operation_state::succeeded;  // What it ends as.
    std::string reason;                                    // Unless that is `succeeded`.
    std::string runner;
    std::int64_t last_heard = 0;  // The offset of its latest record.
    std::string waiting_for;
    std::optional<wall_time> ended;
    // Those that are done. What follows a promotion is added even after the operation has ended.
    std::vector<step_record> steps;

    std::vector<finding> findings;
    partition_rows partitions;
    std::map<std::string, group_row> groups;
    std::vector<std::string> bystanders;

    [[nodiscard]] bool is_active() const { return !ended.has_value(); }
    [[nodiscard]] const step_record* done(step_kind step) const;
    // Absent once nothing is left to do.
    [[nodiscard]] std::optional<step_kind> current_step() const;
    // Whether the step is done or under way, and the operation goes forward.
    [[nodiscard]] bool has_reached(step_kind step) const;
    [[nodiscard]] bool is_irrevocable() const { return done(step_kind::promote) || done(step_kind::demote); }
    [[nodiscard]] const scoped_topic* topic(std::string_view name) const;
    // Names it in another journal, where its number means nothing.
    [[nodiscard]] std::int64_t key() const { return to_millis(request.asked); }

    void add(const report_part& part);
};

}  // namespace ferry::checkpoint
