#pragma once

#include <optional>
#include <string>

#include "kafka/client/cluster.hpp"
#include "replicator/flow/lane_assignment.hpp"
#include "replicator/flow/lane_set.hpp"

namespace ferry::replicator {

// Shares a flow's lanes with other instances, through Kafka's group protocol on the target. It only decides
// who should run a lane. That no two of them commit is the work of the lane's transactional id.
class membership {
public:
    membership(kafka::cluster& target, const flow_settings& flow, std::string instance_name,
               std::int32_t lane_count, lane_set& lanes);

    // Runs for ever.
    task<> run();
    // Lets another instance take over without waiting for the session to time out.
    task<> leave();

    // Whether it is known which lanes are this instance's.
    [[nodiscard]] bool settled() const { return settled_; }
    [[nodiscard]] const std::optional<std::string>& notice() const { return notice_; }
    // Why this instance may not run the flow: others run another one under its name.
    [[nodiscard]] const std::optional<std::string>& conflict() const { return conflict_; }

private:
    task<bool> has_other_members();
    task<result<lane_share>> join();
    task<result<>> stay();
    task<result<>> heartbeat();
    task<> take_failure(error why);
    task<> give_way();
    task<> hold(lane_numbers wanted);
    [[nodiscard]] lane_numbers all_lanes() const;

    kafka::cluster& target_;
    event_loop& loop_;
    kafka::coordinator_key group_;
    std::string protocol_;
    std::string instance_name_;
    std::int32_t lane_count_;
    lane_set& lanes_;

    std::string member_id_;
    std::optional<std::int32_t> generation_;  // While the last assignment stands.
    instant last_contact_;
    bool settled_ = false;
    std::optional<std::string> notice_;
    std::optional<std::string> conflict_;
};

}  // namespace ferry::replicator
