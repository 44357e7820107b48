#pragma once

#include <set>

#include "replicator/lane/lane_context.hpp"
#include "replicator/lane/source/claim.hpp"
#include "replicator/lane/source/fetch_request.hpp"

namespace ferry::replicator {

// Sends fetches, and does what their replies mean for the partitions. It never retries: a partition that
// fails goes back to the inspector.
class intake {
public:
    using shared_lease = std::shared_ptr<fetch_budget::lease>;

    struct errand {
        kafka::node_id broker = kafka::no_node;
        int channel = 0;
        const std::set<std::pair<kafka::uuid, std::string>>* topics = nullptr;  // All that may answer.
        shared_lease share;
        bool may_borrow = true;
    };

    struct answer {
        fetch::response reply;
        wall_time as_of;
        duration round_trip{};  // Of the connection.
        duration took{};
        std::size_t record_bytes = 0;
    };

    explicit intake(lane_context& lane) : lane_{lane} {}

    task<result<answer>> ask(fetch::request request, errand way);

    // Takes all but the records. False if the partition is no longer to be read here.
    bool take_news(const claim& held, const fetch::response_partition& reply, wall_time as_of);
    // They must have been fetched from the partition's position, or from before it.
    void take_records(const claim& held, const fetch::response_partition& reply, const shared_lease& share);
    void take_failure(const claim& held, const error& why);

    // Sends those that have read from a follower for long enough back to their leaders.
    void end_old_detours();

private:
    task<result<>> check_identities(kafka::connection& link, kafka::connection::ticket metadata,
                                    const errand& way);
    void take_detour(lane_partition& partition, kafka::node_id follower);
    void shun_followers(const error& why);
    void reroute(lane_partition& partition, std::optional<detour> nearby);

    lane_context& lane_;
    instant followers_shunned_until_;
};

}  // namespace ferry::replicator
