#pragma once

#include <memory>
#include <string>
#include <vector>

#include "replicator/groups/deletion_follower.hpp"
#include "replicator/groups/sync_pass.hpp"
#include "replicator/status/flow_control.hpp"

namespace ferry::replicator {

// Keeps consumer groups' offsets on the target in step with the source. It has its own clients and reads what
// the lanes have committed from their journals, so it never holds up a record. An operator's request gets an
// object of its own, on any instance.
class group_sync {
public:
    group_sync(environment& env, flow_settings flow, std::shared_ptr<const lane_plan> plan)
        : sync_{env, std::move(flow), std::move(plan)}, stopped_{env.loop} {}

    // Ends only after a stop.
    task<> run();
    void follow(std::shared_ptr<const lane_plan> plan) { sync_.plan = std::move(plan); }
    void stop();
    [[nodiscard]] group_report report() const;

    task<result<translation>> translate(kafka::topic_partition source, std::int64_t offset,
                                        direction towards);
    task<result<group_status>> move_group(std::string group, instant deadline);
    task<result<group_status>> follow_group(std::string group, instant deadline);
    // A failover's last sync of groups that have stopped on a drained source.
    task<result<std::vector<group_status>>> settle(std::vector<std::string> groups, bool overwrite);
    [[nodiscard]] const checkpoint::synced_group* journaled(const std::string& group) const {
        return sync_.log.find(group);
    }

private:
    task<result<>> sync_all();
    task<result<sync_round>> begin_round();
    void describe_from_journal();
    task<result<>> tend_gate();
    task<result<group_status>> sync_one(const std::string& group, bool overwrite, bool needs_no_members);

    sync_context sync_;
    std::optional<std::string> problem_;
    deletion_follower deletions_{sync_};
    bool stopping_ = false;
    condition stopped_;
};

}  // namespace ferry::replicator
