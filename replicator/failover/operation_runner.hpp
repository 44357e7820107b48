#pragma once

#include "replicator/failover/steps/steps.hpp"

namespace ferry::replicator {

// An instance that has heard nothing of an active operation for this long takes it over.
inline constexpr duration runner_silence_max = 5s;

// Carries out one operation for as long as the journal names this instance as its runner. All that it knows
// it reads from there, so a successor goes on with the step that was under way.
class operation_runner {
public:
    operation_runner(environment& env, failover_host& host, std::string instance_name, std::int32_t number)
        : bench_{env, host}, instance_name_{std::move(instance_name)}, number_{number} {}

    task<> run();

private:
    // Null once the operation has ended, or has another runner.
    [[nodiscard]] shared_operation own() const;
    task<result<>> advance();
    task<step_outcome> attempt(step_kind step);
    [[nodiscard]] std::optional<step_outcome> give_up(step_kind step) const;
    task<result<>> finish_step(step_kind step, step_outcome outcome);
    task<result<>> abandon(std::string reason);
    task<result<>> end();
    task<> keep_in_touch();

    workbench bench_;
    std::string instance_name_;
    std::int32_t number_;
    std::optional<step_kind> step_;
    std::string waiting_for_;
};

}  // namespace ferry::replicator
