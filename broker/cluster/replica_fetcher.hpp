#pragma once

#include "broker/cluster/peer_post.hpp"
#include "broker/partitions/local_partitions.hpp"
#include "kafka/wire/fetch.hpp"

namespace ferry::broker {

// Copies the partitions that one other broker leads, with one Fetch at a time. It asks again only when all is
// written, so the offsets in a request are what this broker vouches for.
class replica_fetcher {
public:
    static constexpr std::int32_t partition_bytes_max = 4 * mib;
    static constexpr std::int32_t reply_bytes_max = 16 * mib;

    replica_fetcher(event_loop& loop, peer_post& post, follower_identity self, std::int32_t leader);

    void follow(partition_list replicas);

private:
    struct question {
        std::shared_ptr<partition> replica;
        fetch_position position;
    };
    using question_list = std::vector<question>;

    question_list prepare_questions();
    [[nodiscard]] kafka::wire::fetch::request to_request(const question_list& questions) const;
    task<result<>> fetch_once();
    task<> copy(question asked, fetched_partition answer);
    task<> run();

    event_loop& loop_;
    peer_post& post_;
    follower_identity self_;
    std::int32_t leader_;

    partition_list replicas_;
    std::size_t turn_ = 0;
    std::map<partition_key, instant> paused_until_;
    std::set<partition_key> in_trouble_;  // As logged.
    std::shared_ptr<kafka::connection> link_;
    bool is_waiting_ = false;
    task_group running_;
};

}  // namespace ferry::broker
