#include "tests/support/simulated_loop.hpp"

#include "base/async/combinators.hpp"
#include "base/invariant.hpp"

namespace ferry::test {
namespace {

task<> pass_time(event_loop& loop, duration span) {
    co_await loop.sleep_for(span);
}

}  // namespace

wall_time simulated_loop::wall_now() const {
    constexpr wall_time origin = std::chrono::sys_days{std::chrono::year{2026} / 1 / 1};
    return origin + std::chrono::floor<std::chrono::milliseconds>(now_.time_since_epoch());
}

void simulated_loop::offload(callback work, callback done) {
    post(std::move(work));
    post(std::move(done));
}

void simulated_loop::turn() {
    if (posted_.empty() && !has_ready()) {
        const std::optional<instant> deadline = next_deadline();
        INVARIANT(deadline, "every coroutine waits for something that cannot happen");
        now_ = std::max(now_, *deadline);
    }
    for (callback& work : std::exchange(posted_, {})) {
        work();
    }
    resume_ready();
}

void simulated_loop::run_for(duration span) {
    block_on(*this, pass_time(*this, span));
}

}  // namespace ferry::test
