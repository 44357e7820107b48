#pragma once

#include <vector>

#include "replicator/lane/history/evidence.hpp"

namespace ferry::replicator {

// The only way for a partition to become verified. A partition comes here when it is new, under each producer
// epoch, and after any surprise on either side, once nothing of it is under way.
class inspector {
public:
    explicit inspector(lane_context& lane) : lane_{lane} {}

    task<> run();
    // A lost marker holds up the copy's readers, so it is looked for also where no inspection is coming: in a
    // partition that is paused or held, and while the source is away.
    task<> watch_for_leftovers();

private:
    [[nodiscard]] bool awaits_inspection(const lane_partition& partition) const;
    void pass_over_as_ordered();
    task<> inspect(std::vector<lane_partition*> partitions);
    bool source_is_usable(lane_partition& partition);
    bool target_is_usable(lane_partition& partition);
    void source_is_missing(lane_partition& partition);
    bool must_wait_for_takeover(const evidence& found);
    void decide(evidence& found);
    task<> settle_uninspected(lane_partition& partition, kafka::active_producer open);
    // `covered`: the journal has the transaction's records as copied.
    void settle(lane_partition& partition, const kafka::active_producer& open, bool covered);
    [[nodiscard]] circumstances around(const lane_partition& partition) const;

    lane_context& lane_;
};

// Why a write to the partition would fail, by the target's view. A transaction that takes in such a partition
// cannot end until it is back.
result<> check_writable(const lane_context& lane, const lane_partition& partition);

}  // namespace ferry::replicator
