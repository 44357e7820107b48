#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "replicator/status/flow_status.hpp"

namespace ferry::replicator {

struct lag_sample {
    instant when;
    std::optional<double> seconds;
};

// Each flow's lag over the last minutes, as this instance saw it.
class lag_history {
public:
    static constexpr duration interval = 2s;
    static constexpr duration kept = 10min;

    void add(std::span<const flow_status> flows, instant now) {
        std::map<std::string, std::deque<lag_sample>> present;
        for (const flow_status& flow : flows) {
            std::deque<lag_sample>& samples = present[flow.name] = std::move(by_flow_[flow.name]);
            samples.push_back({now, flow.lag_seconds()});
            while (now - samples.front().when > kept) {
                samples.pop_front();
            }
        }
        by_flow_ = std::move(present);
    }

    // Oldest first.
    [[nodiscard]] std::deque<lag_sample> of(const std::string& flow) const {
        const auto found = by_flow_.find(flow);
        return found == by_flow_.end() ? std::deque<lag_sample>{} : found->second;
    }

private:
    std::map<std::string, std::deque<lag_sample>> by_flow_;
};

}  // namespace ferry::replicator
