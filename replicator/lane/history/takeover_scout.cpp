#include "replicator/lane/history/takeover_scout.hpp"

#include "base/async/combinators.hpp"
#include "base/log.hpp"
#include "base/slices.hpp"

namespace ferry::replicator {
namespace {

constexpr duration scouting_interval = 500ms;
constexpr duration return_watch_interval = 5s;
// For the last requests of a worker that is gone, and for a worker of which nothing is known.
constexpr duration quiet_time = 2s;
constexpr duration blind_quiet_time = 10s;
constexpr duration restart_time = 60s;

}  // namespace

task<> takeover_scout::run() {
    event_loop& loop = lane_.loop();
    instant next_watch;
    while (true) {
        std::vector<lane_partition*> waiting;
        for (auto& [name, partition] : lane_.partitions) {
            if (partition.paused) {
                partition.takeover.reset();
            } else if (partition.topic != nullptr && lane_.awaits_takeover(partition)) {
                waiting.push_back(&partition);
            }
        }
        if (loop.now() >= next_watch) {
            co_await watch_for_a_return();
            next_watch = loop.now() + return_watch_interval;
        }
        if (waiting.empty()) {
            co_await lane_.inspection_wanted.wait_until(next_watch);
            continue;
        }
        const result<> looked = co_await look_at(waiting);
        for (lane_partition* partition : waiting) {
            if (!looked && lane_.out_of_patience(*partition)) {
                hold_up(*partition, looked.error().message);
            }
        }
        co_await loop.sleep_for(scouting_interval);
    }
}

task<result<>> takeover_scout::look_at(const std::vector<lane_partition*>& waiting) {
    std::set<std::string> sources;
    std::set<std::string> targets;
    kafka::by_partition<std::int64_t> latest;
    for (const lane_partition* partition : waiting) {
        sources.insert(partition->source.topic);
        targets.insert(partition->target.topic);
        latest[partition->target] = kafka::latest_offset;
    }
    CO_TRY(co_await lane_.source.refresh({sources.begin(), sources.end()}));
    CO_TRY(co_await lane_.target.refresh({targets.begin(), targets.end()}));
    CO_TRY(co_await workers_.read_assignment());
    CO_TRY(co_await workers_.read_positions());
    const auto stable_ends =
        co_await kafka::list_offsets(lane_.target, latest, kafka::isolation::read_committed);
    const auto ends = co_await kafka::list_offsets(lane_.target, latest, kafka::isolation::read_uncommitted);

    std::vector<lane_partition*> left;
    for (lane_partition* partition : waiting) {
        const result<std::int64_t>& end = ends.at(partition->target);
        const result<std::int64_t>& stable_end = stable_ends.at(partition->target);
        if (!end || !stable_end) {
            lane_.target_failed(*partition, end ? stable_end.error() : end.error());
        } else if (has_been_left(*partition, *end, *stable_end)) {
            left.push_back(partition);
        }
    }
    for (const auto& slice : slices_of(left, stopping_searches_max)) {
        std::vector<task<>> searches;
        searches.reserve(slice.size());
        for (lane_partition* partition : slice) {
            searches.push_back(find_stop(*partition, *ends.at(partition->target)));
        }
        co_await when_all(lane_.loop(), std::move(searches));
    }
    co_return {};
}

bool takeover_scout::has_been_left(lane_partition& partition, std::int64_t end, std::int64_t stable_end) {
    const instant now = lane_.loop().now();
    seen_end& seen = ends_.try_emplace(partition.source, end, now).first->second;
    if (workers_.is_copying(partition.source.topic)) {
        seen = {end, now};
        hold_up(
            partition,
            fmt::format(
                "MirrorMaker 2 still copies {}. Stop it, or restart it with that topic in its topics.exclude",
                partition.source.topic));
        return false;
    }
    if (workers_.had_task_for(partition.source.topic) && now - seen.since < restart_time) {
        hold_up(partition, fmt::format("MirrorMaker 2 has just stopped, and would go on with {} if it is "
                                       "only restarting. Wait a minute, or restart ferry",
                                       partition.source.topic));
        return false;
    }
    if (end == 0 || lane_.has_only_own_records(partition, workers_.saved(partition.source).has_value())) {
        return true;
    }
    if (workers_.blindness()) {
        lane_.notices.insert(*workers_.blindness());
    }
    if (end != seen.offset || stable_end < end) {
        seen = {end, now};
        hold_up(partition,
                fmt::format("{} on {} {}. If that is MirrorMaker 2, stop it", partition.target.text(),
                            lane_.flow.target.alias,
                            stable_end < end ? "has an open transaction" : "is still being written"));
    }
    return now - seen.since >= (workers_.blindness() ? blind_quiet_time : quiet_time);
}

task<> takeover_scout::find_stop(lane_partition& partition, std::int64_t end) {
    const std::optional<std::int64_t> saved = workers_.saved(partition.source);
    result<stopping_point> found = stopping_point{};
    if (end > 0 && !lane_.has_only_own_records(partition, saved.has_value())) {
        stopping_question asked{
            {lane_.source, partition.source}, {lane_.target, partition.target, true}, end, saved};
        allow_for_transforms(asked.original, asked.copy, lane_.schemas);
        found = co_await find_stopping_point(std::move(asked));
    }
    if (!found) {
        if (lane_.out_of_patience(partition)) {
            hold_up(partition,
                    fmt::format("The copy cannot be compared with the source: {}", found.error().message));
        }
        co_return;
    }
    lane_.clear_halt(partition);
    partition.failing_since.reset();
    partition.takeover = *std::move(found);
    partition.inspect_at = {};
    lane_.inspection_wanted.notify_all();
}

void takeover_scout::hold_up(lane_partition& partition, std::string_view reason) {
    lane_.halt_partition(partition, cause::takeover_pending,
                         fmt::format("{}. Ferry then takes over by itself.", reason));
}

// Ferry does not give way: the other mirror may be gone again in a minute.
task<> takeover_scout::watch_for_a_return() {
    if (lane_.state().partitions().empty() || !co_await workers_.read_assignment()) {
        co_return;
    }
    std::map<std::string, std::int32_t> doubled;  // With one of the lane's partitions.
    for (const auto& [name, partition] : lane_.partitions) {
        if (!partition.paused && lane_.record_of(partition) != nullptr && workers_.is_copying(name.topic)) {
            doubled.insert({name.topic, name.partition});
        }
    }
    const std::string notice = fmt::format(
        "MirrorMaker 2 runs again with topics that ferry has taken over, so their records arrive twice. Stop "
        "it, or see "
        "`ferry hand-back --help`. Its workers are in the group {}.",
        lane_.flow.mirror_maker.worker_group);
    if (doubled.empty()) {
        lane_.notices.erase(notice);
    } else if (lane_.notices.insert(notice).second) {
        log::warning("{}: {}", lane_.flow.name, notice);
        for (const auto& [topic, number] : doubled) {
            lane_.unrecorded.push_back(
                {cause::takeover_pending, topic, number, lane_.loop().wall_now(), 0, 0, 0, notice});
        }
        lane_.work_arrived.notify_all();
    }
}

}  // namespace ferry::replicator
