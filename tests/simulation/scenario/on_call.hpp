#pragma once

#include "tests/simulation/scenario/clients/applications.hpp"
#include "tests/simulation/scenario/clients/observer.hpp"

namespace ferry::simulation {

// The operator who fails east over to west and back, as the runbook says, and moves the applications.
class on_call {
public:
    on_call(stage& scene, observer& clients, applications& workload)
        : stage_{scene}, clients_{clients}, workload_{workload} {}

    task<> play_episodes();
    // From east to west, while the producers stay.
    task<> move_group();
    // One attempt at a rescue wherever status counts stranded records.
    task<> rescue_stranded();

private:
    using order = replicator::operation_order;
    using outcome = checkpoint::shared_operation;

    // Both say whether west was promoted.
    task<bool> fail_over(episode how);
    task<bool> force_over();
    task<> fail_back();
    task<bool> begin_and_await(episode how);
    task<bool> race_a_colleague();

    // From a promotion until the former primary's producers have stopped.
    task<> move_applications(flow_plan along, std::int64_t fence_asked);
    task<> note_promotion(std::string how, std::int64_t asked = -1);
    task<> end_promotion();
    task<> unfence(flow_plan along);

    order new_order(checkpoint::operation_kind kind);
    task<result<replicator::operation_view>> try_to_begin(std::string flow, order wanted);
    task<std::int32_t> begin(std::string flow, order wanted);
    task<outcome> await_end(std::string flow, std::int32_t number);
    task<result<>> rescue(flow_plan flow);
    task<result<>> note_rescues(flow_plan flow);

    stage& stage_;
    observer& clients_;
    applications& workload_;
    history promotion_;     // Noted when it is over.
    bool is_exact_ = true;  // Until a forced failover or a rescue.
    int orders_ = 0;
};

}  // namespace ferry::simulation
