#include "replicator/flow/lane_news.hpp"

#include <algorithm>

namespace ferry::replicator {
namespace {

void let_age(partition_status& partition, duration age) {
    if (partition.lag_seconds) {
        *partition.lag_seconds += to_seconds(age);
    }
    if (std::optional<double>& headroom = partition.retention_headroom_seconds) {
        headroom = std::max(*headroom - to_seconds(age), 0.0);
    }
    if (age > lane_news::counts_lifetime) {
        partition.lag_records = partition.blocked_records = std::nullopt;
        partition.blocked_seconds.reset();
    }
}

void let_age(group_status& group, duration age) {
    if (group.checkpoint_age_seconds) {
        *group.checkpoint_age_seconds += to_seconds(age);
    }
    if (age > lane_news::counts_lifetime) {
        group.source_lag_records = group.target_lag_records = std::nullopt;
    }
}

void let_age(lane_report& report, duration age) {
    for (partition_status& partition : report.partitions) {
        let_age(partition, age);
    }
    if (age > lane_news::silence_max) {
        report.lane.problem = fmt::format("no instance has reported on it for {:.0f} s", to_seconds(age));
    }
}

}  // namespace

void lane_news::hear(bulletin news, instant as_of, std::int32_t lane_count) {
    for (lane_report& report : news.lanes) {
        const std::int32_t index = report.lane.index;
        if (index < 0 || index >= lane_count) {
            continue;
        }
        // A new holder that is still reading the journal knows less than its predecessor did.
        if (lanes_.contains(index) && !report.has_read_journal && !report.lane.problem) {
            continue;
        }
        report.lane.instance = news.instance;
        lanes_[index] = {std::move(report), as_of};
        if (index == 0) {
            groups_ = news.groups;
        }
    }
}

bulletin lane_news::complete(bulletin own, instant now, std::int32_t lane_count) {
    std::map<std::int32_t, lane_report> all;
    for (lane_report& report : own.lanes) {
        report.lane.instance = own.instance;
        all[report.lane.index] = std::move(report);
    }
    for (std::int32_t index = 0; index < lane_count; ++index) {
        if (all.contains(index)) {
            continue;
        }
        // A lane that was never heard of has been silent since it was first missed.
        const last_word& last = lanes_.try_emplace(index, last_word{{.lane = {index}}, now}).first->second;
        lane_report& report = all[index] = last.report;
        report.lane.is_here = false;
        let_age(report, now - last.as_of);
        if (index == 0) {
            own.groups = groups_;
            for (group_status& group : own.groups.groups) {
                let_age(group, now - last.as_of);
            }
        }
    }
    own.lanes.clear();
    for (auto& [index, report] : all) {
        own.lanes.push_back(std::move(report));
    }
    return own;
}

}  // namespace ferry::replicator
