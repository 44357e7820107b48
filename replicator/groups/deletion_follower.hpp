#pragma once

#include "replicator/groups/sync_context.hpp"

namespace ferry::replicator {

// Deletes from the copies what the source has deleted, where the settings ask for that. It runs beside group
// sync, since a log's start is translated like a group's offset.
class deletion_follower {
public:
    explicit deletion_follower(sync_context& sync) : sync_{sync} {}

    task<result<>> follow_if_due();

private:
    [[nodiscard]] bool is_only_a_copy(const checkpoint::partition_record& record) const;
    task<result<>> follow_records(const lane_plan& plan);
    task<result<>> follow_topics(const lane_plan& plan);

    sync_context& sync_;
    instant due_;
    kafka::by_partition<std::int64_t> followed_starts_;
};

}  // namespace ferry::replicator
