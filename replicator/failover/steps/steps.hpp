#pragma once

#include "replicator/failover/aftermath/stranded_survey.hpp"
#include "replicator/failover/fence/fence_keeper.hpp"

// The steps of all operations. Each is one attempt of a few seconds at most, and is safe to repeat, also on
// another instance. The runner repeats one that fails or waits.
namespace ferry::replicator {

struct step_outcome {
    enum class kind : std::uint8_t {
        done,
        waiting,
        refused,   // The operation fails, and is rolled back.
        deferred,  // The operation ends, and the steward does the step later.
    };

    kind is{};
    std::string text;
    checkpoint::report_part report;
};

template <class... Args>
step_outcome waiting_for(fmt::format_string<Args...> text, Args&&... args) {
    return {step_outcome::kind::waiting, fmt::vformat(text, fmt::make_format_args(args...))};
}

inline step_outcome done(std::string note = {}, checkpoint::report_part report = {}) {
    return {step_outcome::kind::done, std::move(note), std::move(report)};
}

inline step_outcome refusal(std::string reason) {
    return {step_outcome::kind::refused, std::move(reason)};
}

// What a runner's steps work with.
struct workbench {
    workbench(environment& env, failover_host& host) : context{env, host}, fences{context}, survey{context} {}

    [[nodiscard]] const checkpoint::operation_request& request() const { return subject->request; }
    [[nodiscard]] bool is_forced() const { return request().kind == operation_kind::forced; }
    [[nodiscard]] duration time_in_step() const { return context.loop().now() - step_began; }

    failover_context context;
    fence_keeper fences;
    stranded_survey survey;
    shared_operation subject;  // As it was when the attempt began.
    instant step_began;

    // What later attempts at one step need not do again.
    struct step_memory {
        std::set<std::int32_t> fenced_lanes;
        std::optional<std::int64_t> recount_asked_at;
        // What kept the last count from being whole. It is told until another count is.
        std::optional<step_outcome> count_obstacle;
        std::set<kafka::topic_partition> set_aside;
    } memory;
};

using step_task = task<result<step_outcome>>;

// Quieting the source.
step_task fence_step(workbench& bench);
step_task drain_step(workbench& bench);
step_task await_groups_step(workbench& bench);
step_task stop_lanes_step(workbench& bench);

// Making the target the primary, and taking that back.
step_task commit_offsets_step(workbench& bench);
step_task prepare_step(workbench& bench);
step_task promote_step(workbench& bench);
step_task grant_step(workbench& bench);
step_task unfence_step(workbench& bench);
step_task reverse_step(workbench& bench);
step_task recall_step(workbench& bench);

// Stranded records.
step_task recount_step(workbench& bench);
step_task count_stranded_step(workbench& bench);
step_task set_aside_step(workbench& bench);
step_task move_position_step(workbench& bench);

// The drill.
step_task rehearse_offsets_step(workbench& bench);
step_task compare_step(workbench& bench);
step_task canary_step(workbench& bench);
step_task clean_up_step(workbench& bench);

// A registry's trouble holds up no failover. These report it, and the subject keeper tries again.
task<std::vector<finding>> copy_last_schemas(workbench& bench);
task<std::vector<finding>> open_subjects(workbench& bench);

// Where a group's journaled offset goes on the target. Absent if the topics have been replaced since.
std::optional<kafka::topic_partition> place_on_target(const failover_context& context,
                                                      const kafka::topic_partition& source,
                                                      const checkpoint::synced_offset& synced);

}  // namespace ferry::replicator
