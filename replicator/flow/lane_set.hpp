#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "base/async/task.hpp"
#include "base/io/environment.hpp"
#include "replicator/config/settings.hpp"
#include "replicator/lane/lane_plan.hpp"
#include "replicator/lane/lane_report.hpp"

namespace ferry::replicator {

class acl_sync;
class group_sync;
class heartbeats;
class lane;
template <class Resident>
class hosted;

using lane_numbers = std::set<std::int32_t>;

// The lanes of one flow that this instance runs. Group sync, ACL sync and heartbeats go with lane 0.
class lane_set {
public:
    lane_set(environment& env, const flow_settings& flow) : env_{env}, flow_{flow} {}

    // Must come before any lane is held.
    void follow(std::shared_ptr<const lane_plan> plan);
    // Starts the lanes that are missing, and stops the others cleanly if they can by the deadline. After a
    // raise it stops them all, and starts the wanted ones again.
    task<> hold(lane_numbers wanted, instant deadline);
    void confirm_ownership(instant as_of);

    [[nodiscard]] const checkpoint::control_state& control() const { return *plan_->control; }
    // Of the whole flow.
    [[nodiscard]] std::int32_t count() const { return control().lanes(); }
    [[nodiscard]] lane_numbers held() const;
    task<std::vector<lane_report>> reports();
    // With the trouble of ACL sync and heartbeats among its notices.
    task<group_report> groups();

private:
    void start_missing(const lane_numbers& wanted);
    task<> stop_all_but(lane_numbers kept, instant deadline);

    environment& env_;
    const flow_settings& flow_;
    std::shared_ptr<const lane_plan> plan_;
    std::map<std::int32_t, std::shared_ptr<hosted<lane>>> lanes_;
    std::shared_ptr<hosted<group_sync>> groups_;
    std::shared_ptr<hosted<acl_sync>> acls_;
    std::shared_ptr<hosted<heartbeats>> heartbeats_;
    std::int32_t started_under_ = 0;  // The count that the running lanes began with.
};

}  // namespace ferry::replicator
