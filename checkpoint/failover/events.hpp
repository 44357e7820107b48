#pragma once

#include <variant>

#include "checkpoint/failover/operation.hpp"
#include "kafka/wire/acl.hpp"

// The control log's records about failovers. Anyone may append any of them. One that does not fit the state
// at its place in the log is void, so the log's order settles every race.
namespace ferry::checkpoint {

// From the operation's runner, or after a promotion from whoever tends it.
struct progress_note {
    std::int32_t operation = 0;
    std::string runner;
    std::string waiting_for;
    std::optional<step_record> step;  // Just done.
    report_part report;
    std::optional<wall_time> ends;
};

// Void if the operation has been heard of since `last_heard`.
struct claim_order {
    std::int32_t operation = 0;
    std::string runner;
    std::int64_t last_heard = 0;
};

// Void once the operation is irrevocable. From then on that record is void in turn.
struct abandon_order {
    std::int32_t operation = 0;
    operation_state verdict{};
    std::string reason;
};

enum class fence_kind : std::uint8_t { none, acl, size };
enum class fence_phase : std::uint8_t { down, up, broken, lifting };

// Journaled before it is raised, with all that it takes to lift it.
struct topic_fence {
    std::string topic;
    fence_kind kind{};
    std::map<std::string, std::string> settings;  // The topic's own, of those that a fence or a flow changes.
    std::vector<kafka::acl> acls;                 // The entries that it adds.

    std::int32_t operation = 0;
    fence_phase phase{};

    [[nodiscard]] bool may_stand() const { return phase != fence_phase::down; }
    [[nodiscard]] bool should_stand() const {
        return phase == fence_phase::up || phase == fence_phase::broken;
    }
};

struct fence_note {
    std::int32_t operation = 0;
    std::vector<topic_fence> raised;
    std::vector<std::string> topics;  // Whose fences are now in this phase.
    fence_phase phase{};
};

struct recount_order {};

struct stranded_note {
    std::int64_t as_of = 0;                 // The control log's end before the source was read.
    std::vector<std::string> topics;        // Those that were counted,
    std::vector<partition_row> partitions;  // and their partitions that have stranded records.
};

// Moves the positions of failed-over partitions to their rows' source_end, and copies nothing. A row
// applies only to a partition that is still at the row's position.
struct pass_over_order {
    std::vector<partition_row> partitions;
};

struct handed_topic {
    std::string name;
    // By partition, with unchanged names: where the opposite flow's records end on this flow's source. The
    // flow starts there, unless it refills a copy that is gone: then those records go back too.
    bool refills = false;
    std::vector<std::int64_t> starts;
    // By partition: how far the opposite flow has copied this flow's target.
    std::vector<std::int64_t> passed;
};

// What the opposite flow's failover asks of this flow.
struct opposite_note {
    enum class kind : std::uint8_t {
        hold = 1,  // A size fence is about to block this flow's writes.
        release,
        hand_over,  // The applications have come to this flow's source.
        take_back,
    };

    kind asks{};
    std::int64_t key = 0;  // Of the operation.
    bool is_whole = false;
    std::vector<handed_topic> topics;
    std::vector<std::string> bystanders;
    std::vector<topic_fence> fences;  // On this flow's target, which its own promotion must lift.
    bool has_lifted_fences = false;   // The promotion has surely lifted this flow's own.
};

using failover_event = std::variant<operation_request, progress_note, claim_order, abandon_order, fence_note,
                                    recount_order, stranded_note, pass_over_order, opposite_note>;

}  // namespace ferry::checkpoint
