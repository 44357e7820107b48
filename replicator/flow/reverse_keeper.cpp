#include "replicator/flow/reverse_keeper.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "replicator/failover/reverse_flow.hpp"
#include "replicator/flow/flow.hpp"

namespace ferry::replicator {
namespace {

constexpr duration reverse_poll_interval = 100ms;
constexpr duration reverse_restart_time = 4s;

}  // namespace

reverse_keeper::reverse_keeper(environment& env, const supervisor& forward, std::string instance_name)
    : env_{env}, forward_{forward}, instance_name_{std::move(instance_name)}, duty_{env.loop} {
    if (!forward.settings().is_derived) {
        duty_.spawn(keep());
    }
}

task<> reverse_keeper::stop(instant deadline) {
    duty_.cancel();
    if (const std::shared_ptr<flow_control> last = flow_) {
        co_await last->stop(deadline);
    }
}

task<> reverse_keeper::keep() {
    const std::string journal_topic = reverse_of(forward_.settings()).journal_topic;
    std::set<std::string> refilled;
    for (shared_control seen;; co_await env_.loop.sleep_for(reverse_poll_interval)) {
        const auto found = std::ranges::find(forward_.inbound(), journal_topic, &inbound_flow::journal_topic);
        const inbound_flow* journal = found == forward_.inbound().end() ? nullptr : &*found;
        const std::size_t known = refilled.size();
        if (journal != nullptr && forward_.plan() &&
            std::exchange(seen, journal->control) != journal->control) {
            for (const auto& [copy, origin] : forward_.plan()->control->copies()) {
                if (copy != origin.source_topic && seen->failover().standing(copy).refills) {
                    refilled.insert(copy);
                }
            }
        }
        if (flow_ ? refilled.size() == known : !is_needed(journal)) {
            continue;
        }
        if (const std::shared_ptr<flow_control> outdated = flow_) {
            co_await outdated->stop(env_.loop.now() + reverse_restart_time);
        }
        flow_ = start_flow(env_, reverse_of(forward_.settings(), refilled), instance_name_);
        log::info("{}: running its reverse flow {}", forward_.settings().name, flow_->name());
    }
}

bool reverse_keeper::is_needed(const inbound_flow* journal) const {
    // One that is not derived is another deployment's to run.
    if (journal != nullptr && journal->control->lanes() > 0) {
        return journal->control->is_derived();
    }
    if (!forward_.plan() || !forward_.source_answers() ||
        !forward_.plan()->control->failover().has_promotions()) {
        return false;
    }
    const failover_state& state = forward_.plan()->control->failover();
    return std::ranges::any_of(state.promotions(), [&](const auto& promotion) {
        return state.find(promotion.first)->request.reverse.is_derived;
    });
}

}  // namespace ferry::replicator
