#include "replicator/flow/flow_summary.hpp"

#include <algorithm>
#include <tuple>

#include "checkpoint/lane_state.hpp"

namespace ferry::replicator {
namespace {

void merge_reports(flow_status& status, std::vector<lane_report> reports) {
    const auto comes_before = [](const partition_status& left, const partition_status& right) {
        return std::tie(left.topic, left.partition, right.lane) <
               std::tie(right.topic, right.partition, left.lane);
    };
    for (lane_report& report : reports) {
        status.lanes.push_back(std::move(report.lane));
        // Each report is in order already.
        std::vector<partition_status> merged;
        merged.reserve(status.partitions.size() + report.partitions.size());
        std::merge(std::move_iterator{status.partitions.begin()}, std::move_iterator{status.partitions.end()},
                   std::move_iterator{report.partitions.begin()}, std::move_iterator{report.partitions.end()},
                   std::back_inserter(merged), comes_before);
        status.partitions = std::move(merged);
        std::ranges::move(report.incidents, std::back_inserter(status.incidents));
        for (std::string& notice : report.notices) {
            if (std::ranges::count(status.notices, notice) == 0) {
                status.notices.push_back(std::move(notice));
            }
        }
    }
    // After a raise, a report that has aged can still have a partition that a higher lane has adopted.
    const auto outdated = std::ranges::unique(status.partitions, {}, [](const partition_status& partition) {
        return std::tie(partition.topic, partition.partition);
    });
    status.partitions.erase(outdated.begin(), outdated.end());
    std::ranges::sort(status.incidents, {}, [](const incident& event) {
        return std::tie(event.noticed, event.topic, event.partition, event.why);
    });
    if (status.incidents.size() > checkpoint::incidents_kept_max) {
        status.incidents.erase(status.incidents.begin(),
                               status.incidents.end() - checkpoint::incidents_kept_max);
    }
}

// A paused flow needs no source.
std::optional<std::string> stall_of(const flow_status& status, bool paused) {
    if (status.target.problem) {
        return fmt::format("{}: {}", status.target.alias, *status.target.problem);
    }
    if (status.source.problem && !paused) {
        return fmt::format("{}: {}", status.source.alias, *status.source.problem);
    }
    // While some lane commits, another instance's trouble must not make this one unready.
    const bool none_commits =
        std::ranges::all_of(status.lanes, [](const lane_status& lane) { return lane.problem.has_value(); });
    for (const lane_status& lane : status.lanes) {
        if (lane.problem && (lane.is_here || none_commits)) {
            return fmt::format("lane {}: {}", lane.index, *lane.problem);
        }
    }
    return std::nullopt;
}

flow_state working_state(const flow_status& status, const flow_standing& standing, bool journals_read) {
    const auto is_unplaced = [](const partition_status& partition) {
        return !partition.position && !partition.halted && !partition.paused;
    };
    const auto is_halted = [](const partition_status& partition) { return partition.halted.has_value(); };
    if (standing.paused) {
        return flow_state::paused;
    }
    if (!standing.lanes_settled || !standing.topics_known || !journals_read ||
        (!standing.has_started && std::ranges::any_of(status.partitions, is_unplaced))) {
        return flow_state::starting;
    }
    const auto has_problem = [](const lane_status& lane) { return lane.problem.has_value(); };
    if (standing.is_divided || !status.blocked_topics.empty() ||
        std::ranges::any_of(status.partitions, is_halted) || std::ranges::any_of(status.lanes, has_problem)) {
        return flow_state::degraded;
    }
    return std::ranges::any_of(status.lanes, &lane_status::is_here) ? flow_state::running
                                                                    : flow_state::standby;
}

}  // namespace

void complete_status(flow_status& status, const flow_standing& standing, std::vector<lane_report> reports) {
    const auto is_awaited = [&](const lane_report& report) {
        return !report.has_read_journal && !report.lane.problem &&
               (report.lane.is_here || !standing.has_started);
    };
    const bool journals_read = std::ranges::none_of(reports, is_awaited);
    status.is_complete = !reports.empty() && !standing.is_divided &&
                         std::ranges::all_of(reports, &lane_report::has_read_journal);
    if (standing.is_divided) {
        status.notices.emplace_back(
            "The instances differ in `topics` or `exclude_topics`, and each lane copies only what its holder "
            "selects. Finish the update. If some are another deployment, give that one another `name`.");
    }
    merge_reports(status, std::move(reports));
    status.problem = standing.blocked_by ? standing.blocked_by : stall_of(status, standing.paused);
    if (standing.stopping) {
        status.state = flow_state::stopping;
    } else if (standing.retired) {
        status.state = flow_state::retired;
        status.problem.reset();
    } else if (standing.failed_over && !status.target.problem) {
        // It needs no source now.
        status.state = flow_state::failed_over;
        status.problem.reset();
    } else if (status.problem) {
        status.state = standing.blocked_by ? flow_state::blocked : flow_state::stalled;
    } else {
        status.state = working_state(status, standing, journals_read);
    }
}

}  // namespace ferry::replicator
