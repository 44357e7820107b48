#pragma once

#include <functional>

#include "base/async/task.hpp"
#include "base/io/random.hpp"
#include "broker/log/refusal.hpp"
#include "broker/metadata/metadata_record.hpp"

namespace ferry::broker {

struct created_topic {
    kafka::uuid id;
    std::int32_t partitions = 0;
    std::int16_t replication_factor = 0;
};

struct producer_id_block {
    std::int64_t first = 0;
    std::int64_t count = 0;
};

// A node that copies the metadata log, as the active controller sees it. Times are -1 if unknown.
struct quorum_member {
    std::int32_t id = 0;
    std::optional<address> voter_at;  // Nothing for an observer.
    std::int64_t log_end = -1;
    std::int64_t heard_ms = -1;
    std::int64_t caught_up_ms = -1;
};

struct quorum_report {
    std::int32_t leader = -1;
    std::int32_t term = 0;
    std::int64_t committed_end = 0;
    std::vector<quorum_member> members;
};

// The one place where metadata changes. A call returns once its change is durable and in this node's image.
// The change goes on if the caller is cancelled, and REQUEST_TIMED_OUT leaves open whether it was made.
class controller {
public:
    virtual ~controller() = default;

    [[nodiscard]] virtual const cluster_image& image() const = 0;

    // Watchers are called right after each change, in the order in which they were added. They must stay
    // valid for as long as the loop turns.
    virtual void watch(std::function<void(const image_change&)> watcher) = 0;

    // Gives the records that the command led to.
    virtual task<outcome<metadata_step>> submit(metadata_command command) = 0;
    virtual task<outcome<quorum_report>> describe_quorum() = 0;
    // Whether this is the node that decides.
    [[nodiscard]] virtual bool is_active() const = 0;

    task<outcome<>> carry_out(metadata_command command);
    task<outcome<created_topic>> create_topic(new_topic topic, random_source& random);
    // Each takes effect as a whole, and gives the ACLs that it did add or remove.
    task<outcome<std::vector<acl>>> create_acls(std::vector<acl> rules);
    task<outcome<std::vector<acl>>> delete_acls(std::vector<acl_filter> filters);
    // Ids that no other call ever gets, also after a crash.
    task<outcome<producer_id_block>> reserve_producer_ids();
};

}  // namespace ferry::broker
