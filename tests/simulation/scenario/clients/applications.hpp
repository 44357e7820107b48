#pragma once

#include <algorithm>

#include "tests/simulation/scenario/clients/consumer.hpp"
#include "tests/simulation/scenario/clients/producer.hpp"

namespace ferry::simulation {

// The workload: producers in any region, and the group's consumer in one.
class applications {
public:
    explicit applications(stage& scene) : stage_{scene} {}

    void start_producers(const std::string& region) {
        for (const bool is_transactional : {false, true}) {
            producers_[region].emplace_back(stage_, region, fmt::format("p{}", ++started_), is_transactional);
        }
    }

    task<> stop_producers(std::string region) {
        stage_.awaited = "producers-to-stop";
        std::list<producer>& running = producers_[region];
        std::ranges::for_each(running, &producer::ask_to_stop);
        while (!std::ranges::all_of(running, &producer::has_stopped)) {
            co_await stage_.pause(20ms, 50ms);
        }
        running.clear();
    }

    void start_consumer(const std::string& region, bool is_exact) {
        consumer_.emplace(stage_, region, is_exact);
    }
    void crash_consumer() { consumer_.reset(); }

    task<> stop_consumer() {
        stage_.awaited = "the-last-commit";
        consumer_->ask_to_stop();
        while (!consumer_->has_stopped()) {
            co_await stage_.pause(20ms, 50ms);
        }
    }

private:
    stage& stage_;
    std::map<std::string, std::list<producer>> producers_;
    std::optional<consumer> consumer_;
    int started_ = 0;
};

}  // namespace ferry::simulation
