#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/async/cross_thread.hpp"
#include "base/async/task_group.hpp"
#include "base/io/environment.hpp"

namespace ferry::replicator {

// An object that runs on a thread of its own, as seen from the flow's loop. It is made there from that
// thread's environment, and has run() and stop(). Destroying this ends it wherever it is, as a crash would.
template <class Resident>
class hosted {
public:
    template <class... Arguments>
    hosted(environment& home, const std::string& thread_name, Arguments... arguments)
        : home_{home.loop}, worker_{home.workers.start_worker(thread_name)} {
        environment& there = worker_->env();
        there.loop.post([room = room_.get(), &there, ... arguments = std::move(arguments)] {
            room->resident.emplace(there, arguments...);
            room->life.emplace(there.loop).spawn(room->resident->run());
        });
    }

    ~hosted() {
        worker_->env().loop.post([room = room_.get()] {
            room->life.reset();
            room->resident.reset();
        });
    }

    template <class Work>
    void tell(Work work) {
        worker_->env().loop.post([room = room_.get(), work = std::move(work)] { work(*room->resident); });
    }

    auto report() {
        return call_on(home_, worker_->env().loop, [room = room_.get()] { return room->resident->report(); });
    }

    // Ends once run() has, or at the deadline.
    task<> stop(instant deadline) {
        constexpr duration poll_interval = 5ms;
        const auto stop_and_look = [room = room_.get()] {
            room->resident->stop();
            return room->life->empty();
        };
        while (!co_await call_on(home_, worker_->env().loop, stop_and_look) && home_.now() < deadline) {
            co_await home_.sleep_for(poll_interval);
        }
    }

private:
    // Touched only on the worker's thread.
    struct quarters {
        std::optional<Resident> resident;
        std::optional<task_group> life;
    };

    event_loop& home_;
    std::unique_ptr<quarters> room_ = std::make_unique<quarters>();
    std::unique_ptr<worker> worker_;
};

}  // namespace ferry::replicator
