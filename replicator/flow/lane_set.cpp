#include "replicator/flow/lane_set.hpp"

#include "base/async/combinators.hpp"
#include "base/log.hpp"

namespace ferry::replicator {

void lane_set::follow(std::shared_ptr<const lane_plan> plan) {
    plan_ = std::move(plan);
    for (const auto& [number, thread] : lanes_) {
        thread->follow(plan_);
    }
}

task<> lane_set::hold(lane_numbers wanted, instant deadline) {
    for (const std::int32_t number : wanted) {
        if (!lanes_.contains(number)) {
            log::info("{}: taking lane {}", flow_.name, number);
            lanes_[number] = std::make_shared<lane_thread>(env_, flow_, number, plan_);
        }
    }
    const auto before = lanes_;
    std::vector<task<>> stops;
    for (const auto& [number, thread] : before) {
        if (!wanted.contains(number)) {
            log::info("{}: giving up lane {}", flow_.name, number);
            stops.push_back(thread->stop(deadline));
        }
    }
    co_await when_all(env_.loop, std::move(stops));
    std::erase_if(lanes_, [&](const auto& entry) { return !wanted.contains(entry.first); });
}

void lane_set::confirm_ownership(instant as_of) {
    for (const auto& [number, thread] : lanes_) {
        thread->confirm_ownership(as_of);
    }
}

lane_numbers lane_set::held() const {
    lane_numbers numbers;
    for (const auto& [number, thread] : lanes_) {
        numbers.insert(number);
    }
    return numbers;
}

task<std::vector<lane_report>> lane_set::reports() {
    const auto asked = lanes_;  // Keeps them alive until they have answered.
    std::vector<task<lane_report>> answers;
    answers.reserve(asked.size());
    for (const auto& [number, thread] : asked) {
        answers.push_back(thread->report());
    }
    co_return co_await when_all(env_.loop, std::move(answers));
}

}  // namespace ferry::replicator
