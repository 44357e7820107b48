#include "replicator/check/takeover_check.hpp"

#include <algorithm>

#include "base/async/combinators.hpp"
#include "base/slices.hpp"
#include "checkpoint/control_log.hpp"
#include "checkpoint/present_records.hpp"
#include "replicator/mirror_maker/stopping_point.hpp"
#include "replicator/mirror_maker/worker_state.hpp"
#include "replicator/topics/topic_creation.hpp"

namespace ferry::replicator {
namespace {

task<result<kafka::by_partition<checkpoint::partition_record>>> journaled_partitions(
    const flow_settings& flow, kafka::cluster& target) {
    if (target.view().topic(flow.journal_topic) == nullptr) {
        co_return {};
    }
    checkpoint::control_log log{target, flow.journal_topic};
    CO_TRY(co_await log.catch_up());
    co_return co_await checkpoint::read_present_records(target, flow.journal_topic, log.state()->lanes());
}

task<result<stopping_point>> find_present_stop(stopping_question asked) {
    CO_TRY_ASSIGN(asked.copy_end,
                  co_await asked.copy.offset_at(kafka::latest_offset, kafka::isolation::read_committed));
    co_return co_await find_stopping_point(std::move(asked));
}

task<finding> rehearse_takeover(stopping_question asked) {
    using enum stopping_point::kind;
    const std::string name = asked.original.name.text();
    const result<stopping_point> stop = co_await find_present_stop(std::move(asked));
    if (!stop) {
        co_return finding{verdict::problem, fmt::format("{}: cannot be compared with its copy: {}", name,
                                                        stop.error().message)};
    }
    switch (stop->is) {
        case not_begun:
            co_return finding{verdict::ok, name + ": its copy is empty, so ferry would copy all of it"};
        case unknown:
            co_return finding{verdict::problem, fmt::format("{}: would be halted. {}", name, stop->doubt)};
        default:
            const std::string saved =
                stop->saved ? fmt::format("position {}", *stop->saved + 1) : "no position";
            co_return finding{
                stop->is == certain ? verdict::ok : verdict::warning,
                fmt::format("{}: ferry would take over at offset {}; MirrorMaker 2 has saved {}{}{}", name,
                            stop->next, saved, stop->doubt.empty() ? "" : ". ", stop->doubt)};
    }
}

task<result<std::vector<finding>>> rehearse_all(const flow_settings& flow, kafka::cluster& source,
                                                kafka::cluster& target,
                                                const std::map<std::string, std::string>& copies) {
    worker_state workers{target, flow.mirror_maker};
    CO_TRY(co_await workers.read_assignment());
    CO_TRY(co_await workers.read_positions());
    CO_TRY_ASSIGN(const auto journaled, co_await journaled_partitions(flow, target));
    std::vector<finding> findings;
    std::vector<kafka::topic_partition> open;
    for (const auto& [topic, copy] : copies) {
        if (workers.is_copying(topic)) {
            findings.push_back(
                {verdict::warning,
                 topic + ": MirrorMaker 2 still copies it, and ferry takes over only once that ends"});
        }
        const std::int32_t count =
            std::min(partition_count(source.view(), topic), partition_count(target.view(), copy));
        for (std::int32_t number = 0; number < count; ++number) {
            if (!journaled.contains({topic, number})) {
                open.push_back({topic, number});
            }
        }
    }
    if (workers.blindness() && !open.empty()) {
        findings.push_back({verdict::warning, *workers.blindness()});
    }
    schema_desk editors{source.env(), flow};
    editors.ignore_target();
    for (const auto& slice : slices_of(open, stopping_searches_max)) {
        std::vector<task<finding>> searches;
        searches.reserve(slice.size());
        for (const kafka::topic_partition& which : slice) {
            stopping_question asked{{source, which},
                                    {target, {copies.at(which.topic), which.partition}, true},
                                    0,
                                    workers.saved(which)};
            allow_for_transforms(asked.original, asked.copy, editors);
            searches.push_back(rehearse_takeover(std::move(asked)));
        }
        std::ranges::move(co_await when_all(target.env().loop, std::move(searches)),
                          std::back_inserter(findings));
    }
    co_return findings;
}

}  // namespace

task<std::vector<finding>> check_takeover(const flow_settings& flow, kafka::cluster& source,
                                          kafka::cluster& target,
                                          const std::map<std::string, std::string>& copies) {
    const auto findings = co_await rehearse_all(flow, source, target, copies);
    co_return findings ? *findings : std::vector<finding>{{verdict::problem, findings.error().message}};
}

}  // namespace ferry::replicator
