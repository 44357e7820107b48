#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "base/async/event_loop.hpp"
#include "replicator/status/flow_control.hpp"

namespace ferry::replicator {

// The flows of one process.
class flow_set {
public:
    // A flow that takes longer to give its status has a thread that hangs, and is reported as stalled.
    static constexpr duration status_time_max = 3s;

    explicit flow_set(event_loop& loop) : loop_{loop} {}

    [[nodiscard]] event_loop& loop() const { return loop_; }

    void add(std::unique_ptr<flow_control> flow) { flows_.push_back(std::move(flow)); }
    // Stops them first. A call that is under way keeps its flow until it ends.
    task<> remove(std::vector<std::string> names, instant deadline);
    // Each flow is followed by its derived reverse flow, if it has one.
    [[nodiscard]] std::vector<std::shared_ptr<flow_control>> all() const;
    [[nodiscard]] result<std::shared_ptr<flow_control>> find(std::string_view name) const;
    // Why the file on disk is not the one in effect.
    void set_config_problem(std::optional<std::string> problem) { config_problem_ = std::move(problem); }

    task<flow_status> status_of(std::shared_ptr<flow_control> flow);
    task<std::vector<flow_status>> statuses();
    // False if some flow had not stopped by the deadline.
    task<bool> stop(instant deadline);

private:
    event_loop& loop_;
    std::vector<std::shared_ptr<flow_control>> flows_;
    std::optional<std::string> config_problem_;
};

std::size_t partitions_in(const std::vector<flow_status>& statuses);

}  // namespace ferry::replicator
