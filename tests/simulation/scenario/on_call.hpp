#pragma once

#include "tests/simulation/scenario/applications.hpp"
#include "tests/simulation/scenario/observer.hpp"

namespace ferry::simulation {

// The operator who fails east over to west and back, as the runbook says, and moves the applications.
class on_call {
public:
    on_call(stage& scene, observer& clients, applications& workload)
        : stage_{scene}, clients_{clients}, workload_{workload} {}

    task<> play_episodes();
    // One attempt at a rescue wherever status counts stranded records.
    task<> rescue_stranded();

private:
    using order = replicator::operation_order;
    using outcome = checkpoint::shared_operation;

    // Both say whether west was promoted.
    task<bool> fail_over(bool is_cancelled);
    task<bool> force_over();
    task<> fail_back();

    // From a promotion until the former primary's producers have stopped.
    task<> move_applications(flow_plan along, std::int64_t fence_asked);
    task<> note_promotion(std::string how);
    task<> end_promotion();
    void set_east_cut_off(bool is_cut_off);

    order new_order(checkpoint::operation_kind kind);
    task<result<replicator::operation_view>> try_to_begin(std::string flow, order wanted);
    task<std::int32_t> begin(std::string flow, order wanted);
    task<outcome> await_end(std::string flow, std::int32_t number);
    task<result<>> rescue(flow_plan flow);
    task<result<>> note_rescues(flow_plan flow);

    stage& stage_;
    observer& clients_;
    applications& workload_;
    history promotion_;  // Noted when it is over.
    bool was_forced_ = false;
    int orders_ = 0;
};

}  // namespace ferry::simulation
