#include "replicator/flow/lane_set.hpp"

#include "base/async/combinators.hpp"
#include "base/log.hpp"
#include "replicator/acls/acl_sync.hpp"
#include "replicator/flow/hosted.hpp"
#include "replicator/groups/group_sync.hpp"
#include "replicator/lane/lane.hpp"
#include "replicator/mirror_maker/heartbeats.hpp"

namespace ferry::replicator {

void lane_set::follow(std::shared_ptr<const lane_plan> plan) {
    plan_ = std::move(plan);
    const auto give_plan = [next = plan_](auto& resident) { resident.follow(next); };
    for (const auto& [number, thread] : lanes_) {
        thread->tell(give_plan);
    }
    if (groups_) {
        groups_->tell(give_plan);
    }
}

task<> lane_set::hold(lane_numbers wanted, instant deadline) {
    if (started_under_ != count()) {
        co_await stop_all_but({}, deadline);
        started_under_ = count();
    }
    start_missing(wanted);
    co_await stop_all_but(std::move(wanted), deadline);
}

void lane_set::start_missing(const lane_numbers& wanted) {
    if (plan_->bandwidth && !wanted.empty()) {
        plan_->bandwidth->take_share(static_cast<double>(wanted.size()) / count());
    }
    for (const std::int32_t number : wanted) {
        if (!lanes_.contains(number)) {
            log::info("{}: taking lane {}", flow_.name, number);
            lanes_[number] =
                std::make_shared<hosted<lane>>(env_, fmt::format("lane-{}", number), flow_, number, plan_);
        }
    }
    if (wanted.contains(0) && !groups_) {
        groups_ = std::make_shared<hosted<group_sync>>(env_, "groups", flow_, plan_);
        acls_ = flow_.sync_acls ? std::make_shared<hosted<acl_sync>>(env_, "acls", flow_) : nullptr;
        if (flow_.mirror_maker.heartbeats || flow_.mirror_maker.heartbeats_on_source) {
            heartbeats_ = std::make_shared<hosted<heartbeats>>(env_, "heartbeats", flow_);
        }
    }
}

task<> lane_set::stop_all_but(lane_numbers kept, instant deadline) {
    if (!kept.contains(0)) {
        // Each of its steps is safe to abandon, and its successor repeats what is missing.
        groups_.reset();
        acls_.reset();
        heartbeats_.reset();
    }
    const auto before = lanes_;
    std::vector<task<>> stops;
    for (const auto& [number, thread] : before) {
        if (!kept.contains(number)) {
            log::info("{}: giving up lane {}", flow_.name, number);
            stops.push_back(thread->stop(deadline));
        }
    }
    co_await when_all(env_.loop, std::move(stops));
    std::erase_if(lanes_, [&](const auto& entry) { return !kept.contains(entry.first); });
}

void lane_set::confirm_ownership(instant as_of) {
    for (const auto& [number, thread] : lanes_) {
        thread->tell([as_of](lane& running) { running.confirm_ownership(as_of); });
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

task<group_report> lane_set::groups() {
    group_report report;
    if (const auto asked = groups_) {
        report = co_await asked->report();
    }
    if (const auto asked = acls_) {
        if (std::optional<std::string> problem = co_await asked->report()) {
            report.notices.push_back(*std::move(problem));
        }
    }
    if (const auto asked = heartbeats_) {
        std::ranges::move(co_await asked->report(), std::back_inserter(report.notices));
    }
    co_return report;
}

}  // namespace ferry::replicator
