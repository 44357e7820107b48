#pragma once

#include <memory>

#include "base/async/task_group.hpp"
#include "base/io/environment.hpp"

namespace ferry::cli {

// The network between two regions: a relay to one broker that delays what it carries, and can be cut.
class wan_link {
public:
    wan_link(environment& env, std::unique_ptr<listener> door, address far_end, duration round_trip);

    [[nodiscard]] address near_end() const { return door_->local(); }
    // Cutting drops the connections that are open, and hangs up on new ones.
    void set_cut(bool cut);

private:
    task<> accept_for_ever();
    task<> relay(std::unique_ptr<stream> near);

    environment& env_;
    std::unique_ptr<listener> door_;
    address far_end_;
    duration one_way_;
    bool cut_ = false;
    task_group connections_;
    task_group accepting_;
};

}  // namespace ferry::cli
