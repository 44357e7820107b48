#pragma once

#include <map>
#include <vector>

#include "base/async/task_group.hpp"
#include "kafka/wire/fetch.hpp"
#include "replicator/lane/lane_context.hpp"

namespace ferry::replicator {

// Keeps fetches running for a lane's verified partitions, on several connections to each source broker, and
// queues what they bring. It never retries: a partition that fails goes back to the inspector.
class fetcher {
public:
    explicit fetcher(lane_context& lane) : lane_{lane}, running_{lane.loop()} {}

    task<> run();

private:
    struct channel {
        kafka::node_id broker = kafka::no_node;
        int number = 0;
        bool has_priority = false;
        std::vector<lane_partition*> partitions;  // Those that were served last come last.
        std::size_t reply_bytes = 0;              // To ask for. It follows the backlog.
        bool running = false;
    };

    struct question {
        lane_partition* partition;
        source_offset offset;
        std::uint64_t verification;
        bool is_of_follower;
        bool served = false;

        [[nodiscard]] bool still_stands() const;
    };

    struct answer {
        kafka::wire::fetch::response reply;
        wall_time as_of;
    };

    void assign_channels();
    task<> keep_fetching(channel& lane_channel);
    task<> fetch_once(channel& from);
    task<result<answer>> ask(const channel& from, const std::vector<question>& questions);
    std::size_t deliver(const answer& heard, std::vector<question>& questions,
                        const std::shared_ptr<fetch_budget::lease>& share);
    void take_records(const question& asked, const kafka::wire::fetch::response_partition& reply,
                      const shared_bytes& records);
    void take_failure(const question& asked, const error& why);
    void take_detour(lane_partition& partition, kafka::node_id follower);
    void end_old_detours(const channel& from);
    void shun_followers(const error& why);
    [[nodiscard]] fetch_budget& budget_of(const channel& from) const;
    void adapt(channel& from, std::size_t received) const;

    lane_context& lane_;
    std::map<std::pair<kafka::node_id, int>, channel> channels_;
    instant followers_shunned_until_;
    task_group running_;
};

}  // namespace ferry::replicator
