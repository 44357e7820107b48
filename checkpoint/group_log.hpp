#pragma once

#include "checkpoint/synced_group.hpp"
#include "kafka/client/cluster.hpp"

namespace ferry::checkpoint {

namespace stored {
class GroupChanges;
}

// One group must fit in one record, under Kafka's default limit. That is some 30,000 partitions.
inline constexpr std::size_t group_bytes_max = 900 * kib;

// The groups' translated offsets, in a partition of their own: they change far faster than the offset map,
// and only the latest count. A record names the offset at which it must land, and is void anywhere else. So
// every write is a compare-and-set, and any instance may make one. Run one of its tasks at a time.
class group_log {
public:
    group_log(kafka::cluster& cluster, std::string journal_topic);

    [[nodiscard]] const synced_groups& groups() const { return groups_; }
    [[nodiscard]] const synced_group* find(const std::string& name) const;

    task<result<>> catch_up();
    // Replaces these groups. Fails with `in_use` if someone else has written since the last catch_up.
    task<result<>> write(synced_groups changes);
    // Once the log is mostly outdated: writes every group again, and deletes what came before.
    task<result<>> compact_if_due();

    static bool fits(const std::string& name, const synced_group& group);

private:
    task<result<>> read_from(std::int64_t offset, std::int64_t end);
    task<result<>> append(stored::GroupChanges changes, std::int64_t replay_from);
    result<> apply(std::int64_t offset, const std::string& message);

    kafka::cluster& cluster_;
    kafka::topic_partition log_;
    synced_groups groups_;
    std::int64_t end_ = -1;
    std::int64_t replay_from_ = 0;
    std::size_t bytes_read_ = 0;  // Since the last compaction,
    std::size_t bytes_live_ = 0;  // which wrote this much.
};

}  // namespace ferry::checkpoint
