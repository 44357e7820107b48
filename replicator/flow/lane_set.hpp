#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "replicator/flow/lane_thread.hpp"

namespace ferry::replicator {

using lane_numbers = std::set<std::int32_t>;

// The lanes of one flow that this instance runs.
class lane_set {
public:
    lane_set(environment& env, const flow_settings& flow) : env_{env}, flow_{flow} {}

    // Must come before any lane is held.
    void follow(std::shared_ptr<const lane_plan> plan);
    // Starts the lanes that are missing, and stops the others cleanly if they can by the deadline.
    task<> hold(lane_numbers wanted, instant deadline);
    void confirm_ownership(instant as_of);

    [[nodiscard]] lane_numbers held() const;
    task<std::vector<lane_report>> reports();

private:
    environment& env_;
    const flow_settings& flow_;
    std::shared_ptr<const lane_plan> plan_;
    std::map<std::int32_t, std::shared_ptr<lane_thread>> lanes_;
};

}  // namespace ferry::replicator
