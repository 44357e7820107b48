#pragma once

#include <variant>

#include "base/io/random.hpp"
#include "base/time.hpp"
#include "broker/groups/consumer/subscription.hpp"
#include "broker/metadata/cluster_image.hpp"
#include "broker/partitions/coordinator_storage.hpp"
#include "kafka/wire/join_group.hpp"
#include "kafka/wire/sync_group.hpp"

namespace ferry::broker {

namespace wire = kafka::wire;

// Every record of a group repeats its id, so a longer one gets INVALID_GROUP_ID.
inline constexpr std::size_t group_id_bytes_max = 1024;
// A classic group is stored as one record. A join that would pass this gets GROUP_MAX_SIZE_REACHED.
inline constexpr std::size_t group_metadata_bytes_max = 32 * mib;

// Kafka's group.* and offsets.* configs, with its defaults.
struct group_settings {
    duration session_timeout_min = 6s;
    duration session_timeout_max = 30min;
    duration initial_rebalance_delay = 3s;
    std::size_t classic_members_max = INT32_MAX;

    duration consumer_session_timeout = 45s;
    duration consumer_heartbeat_interval = 5s;
    std::size_t consumer_members_max = INT32_MAX;

    std::chrono::milliseconds offsets_retention = std::chrono::days{7};
};

struct client_identity {
    std::string id;
    std::string host;
    topic_filter sees;
};

// Names a JoinGroup or SyncGroup request, whose answer may come in a later step.
enum class reply_ticket : std::uint64_t {};
using held_reply = std::variant<wire::join_group::response, wire::sync_group::response>;

// One turn of the group state machines, which do no I/O: what they may know, and what they want done.
struct group_step {
    instant now;
    wall_time wall;
    const group_settings& settings;
    const cluster_image& cluster;
    std::uint64_t cluster_version;  // Changes whenever `cluster` does.
    random_source& random;

    std::vector<state_record> records;
    kafka::producer_stamp writer;  // Set if the records belong to a transaction.
    std::vector<std::pair<reply_ticket, held_reply>> replies;
    instant wake_by = instant::max();

    // Asks for a tick by then, and gives that moment.
    instant deadline_in(duration span) { return keep_deadline(now + span); }
    instant keep_deadline(instant deadline) {
        wake_by = std::min(wake_by, deadline);
        return deadline;
    }

    // For a tick: whether the deadline has passed. If not, it asks for another tick.
    bool is_due(instant deadline) {
        if (deadline > now) {
            keep_deadline(deadline);
        }
        return deadline <= now;
    }
};

// Who commits or fetches offsets.
struct offset_caller {
    std::string member_id;
    std::optional<std::string> instance_id;
    std::int32_t generation = -1;  // Or the member's epoch. Negative from outside the group.
    bool transactional = false;
    bool knows_member_epochs = false;  // The request's version has KIP-848's error codes.

    [[nodiscard]] bool is_anonymous() const { return generation < 0 && member_id.empty() && !instance_id; }
};

}  // namespace ferry::broker
