#pragma once

#include "broker/partitions/local_partitions.hpp"

namespace ferry::broker {

// The background work on the logs: retention, compaction, checkpoints, forgetting producers, and one check of
// all that was stored before the start. Each uses one thread at a time, so none crowds out appends and reads.
class log_upkeep {
public:
    // Bounds what recovery has to read after a crash.
    static constexpr duration checkpoint_interval = 60s;
    // After each log_check::step_bytes, so the check reads at most 80 MiB a second.
    static constexpr duration check_pause = 100ms;

    log_upkeep(event_loop& loop, local_partitions& partitions, const configuration& configs,
               space_guard& space);

    // The partitions in which damage was found while they were served.
    [[nodiscard]] const std::set<topic_partition>& damaged() const { return damaged_; }

private:
    using chore = task<> (log_upkeep::*)();

    task<> repeat(chore work, std::function<duration()> interval);
    task<> apply_retention();
    task<> compact();
    task<> write_checkpoints();
    task<> forget_producers();
    task<> check_stored(partition_list replicas);
    task<> report(std::shared_ptr<partition> replica, std::string_view work, error failure);
    [[nodiscard]] std::int64_t now_ms() const { return to_millis(loop_.wall_now()); }

    event_loop& loop_;
    local_partitions& partitions_;
    const configuration& configs_;
    space_guard& space_;
    std::set<topic_partition> damaged_;
    task_group tasks_;
};

}  // namespace ferry::broker
