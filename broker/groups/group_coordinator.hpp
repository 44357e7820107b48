#pragma once

#include "broker/coordination/shard_directory.hpp"
#include "broker/groups/group_shard.hpp"

namespace ferry::broker {

// Carries requests to the groups that this node coordinates. Every answer waits until what it is based on is
// durable.
class group_coordinator {
public:
    explicit group_coordinator(const coordinator_context& context);

    task<outcome<broker_info>> coordinator_of(std::string id) {
        return shards_.coordinator_of(std::move(id));
    }
    task<outcome<topic_partition>> partition_of(std::string id) {
        return shards_.partition_of(std::move(id));
    }
    task<outcome<std::shared_ptr<group_shard>>> shard_of(const std::string& id);

    // `rule(group_table&, group_step&)` gives an outcome.
    template <class Rule>
    task<std::invoke_result_t<Rule, group_table&, group_step&>> decide(const std::string& id, Rule rule) {
        CO_TRY_ASSIGN(const std::shared_ptr<group_shard> home, co_await shard_of(id));
        auto answer = home->apply(id, rule);
        CO_TRY(co_await home->writer().settle());
        co_return answer;
    }

    // For requests that may be held: `rule(group_table&, reply_ticket, group_step&)`.
    task<outcome<held_reply>> hold(const std::string& id,
                                   std::function<outcome<>(group_table&, reply_ticket, group_step&)> rule);

    // A marker for a partition of __consumer_offsets must come this way, since it decides pending offsets.
    task<error_code> end_transaction(std::int32_t partition, kafka::transaction_marker marker);

    task<outcome<std::vector<wire::list_groups::response_group>>> list();
    // Leaves out the groups that are still loading.
    void for_each(const std::function<void(const std::string& id, const group&)>& visit) const;

private:
    void follow_cluster(const image_change& change);

    std::uint64_t cluster_version_ = 0;
    shard_directory shards_;
};

}  // namespace ferry::broker
