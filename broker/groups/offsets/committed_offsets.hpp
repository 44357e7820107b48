#pragma once

#include <functional>
#include <map>
#include <optional>

#include "broker/groups/group_step.hpp"
#include "kafka/wire/group_state.hpp"

namespace ferry::broker {

using committed_offset = wire::group_state::committed_offset;
using offset_map = std::map<topic_partition, committed_offset>;

state_record offset_record(const std::string& group, const topic_partition& where,
                           const committed_offset& offset);
state_record offset_tombstone(const std::string& group, const topic_partition& where);

// One group's offsets: those in force, and those that wait for the end of a transaction.
class committed_offsets {
public:
    using filter = std::function<bool(const topic_partition&, const committed_offset&)>;

    void commit(const topic_partition& where, committed_offset offset);
    void commit_pending(std::int64_t producer_id, const topic_partition& where, committed_offset offset);
    void end_transaction(std::int64_t producer_id, bool commit);
    // Pending ones too: that is what its tombstone does to the log.
    void erase(const topic_partition& where);

    [[nodiscard]] const offset_map& in_force() const { return in_force_; }
    [[nodiscard]] bool is_pending(const topic_partition& where) const;
    // The partitions in which an offset, pending or not, passes the filter.
    [[nodiscard]] std::vector<topic_partition> select(const filter& wanted) const;
    [[nodiscard]] bool empty() const { return in_force_.empty() && pending_.empty(); }

private:
    // Compaction keeps a key's last record, so that one must win, whichever transaction ends last.
    struct pending_offset {
        committed_offset offset;
        std::uint64_t order = 0;
        bool overtaken = false;
    };

    void overtake_pending(const topic_partition& where, std::uint64_t before);

    offset_map in_force_;
    std::map<std::int64_t, std::map<topic_partition, pending_offset>> pending_;  // By producer id.
    std::uint64_t next_order_ = 0;
};

}  // namespace ferry::broker
