#include "base/system/system_loop.hpp"

#include <boost/asio/post.hpp>

namespace ferry {

instant system_loop::now() const {
    return std::chrono::steady_clock::now();
}

wall_time system_loop::wall_now() const {
    return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

void system_loop::post(callback work) {
    boost::asio::post(io_, std::move(work));
}

void system_loop::offload(callback work, callback done) {
    blocking_.run([this, work = std::move(work), done = std::move(done)]() mutable {
        work();
        // What the work captured is released here too, before the loop hears of its end.
        work = nullptr;
        post(std::move(done));
    });
}

void system_loop::wait_for_event() {
    const instant began = now();
    if (const std::optional<instant> deadline = next_deadline(); !deadline) {
        io_.run_one();
    } else if (io_.run_one_until(*deadline) == 0) {
        // After a long pause, replies that have arrived must be seen before their time-outs.
        io_.poll();
    }
    idle_time_ += now() - began;
}

void system_loop::turn() {
    if (has_ready()) {
        io_.poll();
    } else {
        wait_for_event();
    }
    // A few rounds, so that a chain of wake-ups does not pay for a system call at each link.
    constexpr int rounds_max = 8;
    int rounds = 0;
    do {
        resume_ready();
    } while (has_ready() && ++rounds < rounds_max);
}

}  // namespace ferry
