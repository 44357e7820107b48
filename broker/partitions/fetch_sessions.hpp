#pragma once

#include <list>
#include <map>
#include <span>

#include "base/io/random.hpp"
#include "base/time.hpp"
#include "broker/partitions/fetch_types.hpp"

namespace ferry::broker {

struct session_request {
    std::int32_t id = 0;
    std::int32_t epoch = -1;  // -1 for no session, 0 for a new one.
    bool by_topic_id = false;
    std::vector<fetch_position> changed;
    std::vector<fetch_key> forgotten;
};

struct session_fetch {
    std::int32_t id = 0;
    bool incremental = false;
    std::vector<fetch_position> positions;
};

// Fetch sessions (KIP-227): a request names only the partitions that have moved, and the reply only those
// with news. A reader that gets no session, or loses it, sends full requests.
class fetch_sessions {
public:
    static constexpr std::size_t partitions_max = 500'000;  // Over all sessions.
    static constexpr duration idle_before_eviction = 2min;

    fetch_sessions(random_source& random, std::size_t sessions_max)
        : random_{random}, sessions_max_{sessions_max} {}

    outcome<session_fetch> begin(session_request request, instant now);

    // For each answer, whether the reply must hold it.
    std::vector<bool> finish(const session_fetch& begun, std::span<const fetched_partition> answers);

    [[nodiscard]] std::size_t size() const { return sessions_.size(); }

private:
    struct entry {
        fetch_position position;
        std::optional<partition_offsets> last_sent;
    };

    struct session {
        std::int32_t next_epoch = 1;
        bool by_topic_id = false;
        instant last_used;
        std::list<entry> in_turn;  // A partition that gave records goes last, so that none starves.
        std::map<fetch_key, std::list<entry>::iterator> by_key;
    };

    std::int32_t open(const session_request& request, instant now);
    void update(session& changed, const session_request& request);
    void close(std::int32_t id);

    random_source& random_;
    std::size_t sessions_max_;
    std::map<std::int32_t, session> sessions_;
    std::size_t partition_count_ = 0;
};

}  // namespace ferry::broker
