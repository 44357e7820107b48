#pragma once

#include <map>
#include <set>

#include "replicator/lane/source/claim.hpp"
#include "replicator/lane/source/fetch_request.hpp"

namespace ferry::replicator {

// Our side of a fetch session (KIP-227): a request names only the partitions that have moved, and a reply
// only those with news. With a broker that grants none, every request is a full one. There is no I/O here.
class fetch_session {
public:
    struct member {
        claim held;
        kafka::uuid topic_id;
        claim asked;                               // Under which the broker was given its position.
        std::optional<source_ends> last_reported;  // They hold for as long as the broker leaves it out.
        bool is_leaving = false;
    };
    using member_map = std::map<kafka::topic_partition, member>;

    // Adds the partition, or has its position sent again.
    void put(const claim& held);
    void remove(member& leaver);

    // Gives the request its partitions and its place in the session.
    void fill(fetch::request& request, std::size_t partition_bytes_max);
    // False if the broker has dropped the session. The reply then says nothing.
    bool accept(const fetch::response& reply);
    // What the broker knows is in doubt. The next request is a full one.
    void lose() { epoch_ = 0; }

    // Null for one that was not asked for.
    member* find(const fetch::response_topic& topic, std::int32_t partition);
    member_map& members() { return members_; }
    [[nodiscard]] bool empty() const { return members_.size() == leaving_; }
    // As of the last request. A topic without an id has a zero here.
    [[nodiscard]] const std::set<std::pair<kafka::uuid, std::string>>& topics() const { return topics_; }

private:
    void drop_leavers(fetch::request& request);

    member_map members_;
    std::size_t leaving_ = 0;
    std::set<kafka::topic_partition> changed_;
    std::set<std::pair<kafka::uuid, std::string>> topics_;
    std::int32_t id_ = 0;
    std::int32_t epoch_ = 0;  // 0 asks for a new session.
};

}  // namespace ferry::replicator
