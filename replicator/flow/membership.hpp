#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kafka/client/cluster.hpp"
#include "replicator/flow/lane_assignment.hpp"
#include "replicator/flow/lane_set.hpp"

namespace ferry::replicator {

// Shares a flow's lanes with other instances, through Kafka's group protocol on the target. It only decides
// who should run a lane. That no two of them commit is the work of the lane's transactional id.
class membership {
public:
    membership(kafka::cluster& target, const flow_settings& flow, std::string instance_name, lane_set& lanes);

    // Runs for ever.
    task<> run();
    // Lets another instance take over without waiting for the session to time out.
    task<> leave();

    // Whether it is known which lanes are this instance's.
    [[nodiscard]] bool settled() const { return settled_; }
    // Whether this instance takes part in the flow. It waits a moment for the group's answer.
    task<bool> is_admitted();
    [[nodiscard]] const std::string& instance_name() const { return instance_name_; }
    [[nodiscard]] bool has_company() const { return members_ > 1; }
    // Its session may have run out, and others would then hold its lanes.
    [[nodiscard]] bool may_be_replaced() const;
    // Some members select other topics, so each lane copies only those of its holder.
    [[nodiscard]] bool is_divided() const { return is_divided_; }
    [[nodiscard]] const std::optional<std::string>& notice() const { return notice_; }
    // Why this instance may not run the flow: others run another one under its name.
    [[nodiscard]] const std::optional<std::string>& conflict() const { return conflict_; }

private:
    task<bool> has_other_members();
    task<result<lane_share>> join();
    task<result<>> stay();
    bool has_new_terms();
    task<result<>> heartbeat();
    task<> take_failure(error why);
    task<> give_way();
    task<> hold(lane_numbers wanted);
    [[nodiscard]] lane_numbers all_lanes() const;

    kafka::cluster& target_;
    event_loop& loop_;
    kafka::coordinator_key group_;
    const flow_settings& flow_;
    std::string instance_name_;
    lane_set& lanes_;

    // What it joins with, and how much of the control log that was drawn from.
    std::vector<std::string> protocols_;
    std::int32_t lane_count_ = 0;
    std::int64_t terms_as_of_ = -1;

    std::string member_id_;
    std::int32_t members_ = 0;
    bool is_divided_ = false;
    std::optional<std::int32_t> generation_;  // While the last assignment stands.
    instant last_contact_;
    bool settled_ = false;
    condition has_settled_;
    std::optional<std::string> notice_;
    std::optional<std::string> conflict_;
};

}  // namespace ferry::replicator
