#pragma once

#include <vector>

#include "replicator/lane/lane_context.hpp"
#include "replicator/mirror_maker/worker_state.hpp"

namespace ferry::replicator {

// With `start: mirrormaker2`, a partition that the journal does not know comes here before the inspector gets
// it. The scout waits until MirrorMaker 2 has let go of it, and finds where that stopped.
class takeover_scout {
public:
    explicit takeover_scout(lane_context& lane)
        : lane_{lane}, workers_{lane.target, lane.flow.mirror_maker} {}

    task<> run();

private:
    struct seen_end {
        std::int64_t offset = 0;
        instant since;
    };

    task<result<>> look_at(const std::vector<lane_partition*>& waiting);
    bool has_been_left(lane_partition& partition, std::int64_t end, std::int64_t stable_end);
    task<> find_stop(lane_partition& partition, std::int64_t end);
    void hold_up(lane_partition& partition, std::string_view reason);
    task<> watch_for_a_return();

    lane_context& lane_;
    worker_state workers_;
    kafka::by_partition<seen_end> ends_;
};

}  // namespace ferry::replicator
