#include "replicator/mirror_maker/hand_back.hpp"

#include "base/async/backoff.hpp"
#include "checkpoint/control_log.hpp"
#include "checkpoint/present_records.hpp"
#include "kafka/client/producer_session.hpp"
#include "replicator/config/names.hpp"
#include "replicator/mirror_maker/compacted_writer.hpp"
#include "replicator/mirror_maker/worker_state.hpp"

namespace ferry::replicator {
namespace {

constexpr std::int32_t offsets_topic_partitions = 25;  // Connect's default.
constexpr duration hand_back_patience = 20s;
// Without transactions nothing can fence a lane. It reads the control log twice a second.
constexpr duration unfenced_stop_time = 3s;

using reached_positions = std::vector<checkpoint::mirror_maker::saved_progress>;

class returner {
public:
    returner(environment& env, flow_settings flow, hand_back_order order)
        : flow_{std::move(flow)},
          order_{std::move(order)},
          target_{env, flow_.target},
          log_{target_, flow_.journal_topic} {}

    task<result<std::vector<std::string>>> run() {
        CO_TRY(co_await target_.refresh({flow_.journal_topic}));
        if (target_.view().topic(flow_.journal_topic) == nullptr) {
            co_return fail(error_kind::not_found,
                           "{} has no journal {}, so {} has not run. Just start MirrorMaker 2",
                           target_.alias(), flow_.journal_topic, flow_.name);
        }
        CO_TRY(co_await log_.catch_up());
        CO_TRY_ASSIGN(reached_positions positions, co_await read_reached());
        CO_TRY(co_await check_can_return(positions));
        if (!order_.dry_run) {
            CO_TRY(co_await log_.append(checkpoint::retire_order{order_.topic}));
            CO_TRY(co_await patiently([this] { return stop_lanes(); }));
            CO_TRY_ASSIGN(positions, co_await read_reached());
            CO_TRY(co_await patiently([&] { return write_positions(positions); }));
        }
        co_return std::vector{
            fmt::format("Retire {}, on every instance.",
                        order_.topic ? fmt::format("{} in {}", *order_.topic, flow_.name) : flow_.name),
            fmt::format("Write the positions of {} partitions to {} on {}, for the connector {}.",
                        positions.size(), flow_.mirror_maker.offsets_topic, target_.alias(),
                        flow_.mirror_maker.connector),
        };
    }

private:
    task<result<reached_positions>> read_reached() {
        CO_TRY_ASSIGN(const auto records, co_await checkpoint::read_present_records(
                                              target_, flow_.journal_topic, log_.state()->lanes()));
        reached_positions positions;
        for (const auto& [which, record] : records) {
            // MirrorMaker 2's own position stands where ferry has never found one.
            const bool was_refused = record.held && record.source_end.value == 0;
            if (order_.topic.value_or(which.topic) == which.topic && !was_refused && !record.source_deleted &&
                (order_.topic || !log_.state()->retired_topics().contains(which.topic))) {
                const std::int64_t next = record.position.value;
                positions.push_back({which, next > 0 ? std::optional{next - 1} : std::nullopt});
            }
        }
        co_return positions;
    }

    task<result<>> check_can_return(const reached_positions& positions) {
        if (order_.topic && positions.empty()) {
            co_return fail(error_kind::not_found, "{} has not copied {}. Use the topic's name on {}",
                           flow_.name, *order_.topic, flow_.source.alias);
        }
        worker_state workers{target_, flow_.mirror_maker};
        CO_TRY(co_await workers.read_assignment());
        CO_TRY(co_await workers.read_positions());
        const checkpoint::failover_state& failover = log_.state()->failover();
        for (const auto& [which, last_copied] : positions) {
            if (failover.active() || failover.is_failed_over(which.topic)) {
                co_return fail(error_kind::refused, "{} is in a failover. Finish it, and fail back first",
                               which.topic);
            }
            if (workers.is_copying(which.topic)) {
                co_return fail(
                    error_kind::refused,
                    "MirrorMaker 2 is copying {}, and reads its positions only when it starts. Stop it first",
                    which.topic);
            }
            if (was_retired(which.topic) && workers.saved(which) > last_copied) {
                co_return fail(
                    error_kind::refused,
                    "MirrorMaker 2 has gone on with {} since it was retired. There is nothing to hand back",
                    which.topic);
            }
        }
        co_return {};
    }

    [[nodiscard]] bool was_retired(const std::string& topic) const {
        return log_.state()->flow_retired() || log_.state()->retired_topics().contains(topic);
    }

    // A lane that begins a later epoch reads the control log before it writes.
    task<result<>> stop_lanes() {
        if (flow_.delivery == delivery_mode::at_least_once) {
            co_await target_.env().loop.sleep_for(unfenced_stop_time);
            co_return {};
        }
        for (std::int32_t lane = 0; lane < log_.state()->lanes(); ++lane) {
            kafka::producer_session fence{target_, transactional_id_of(flow_, lane)};
            CO_TRY(co_await fence.begin_epoch());
        }
        co_return {};
    }

    task<result<>> write_positions(const reached_positions& positions) {
        const mirror_maker_settings& names = flow_.mirror_maker;
        std::vector<checkpoint::mirror_maker::keyed_record> records;
        for (const auto& position : positions) {
            records.push_back(progress_record({names.connector, names.source_alias}, position));
        }
        return write_compacted(target_,
                               {names.offsets_topic, flow_.replication_factor, offsets_topic_partitions},
                               std::move(records));
    }

    template <class Attempt>
    task<result<>> patiently(Attempt attempt) {
        environment& env = target_.env();
        const instant deadline = env.loop.now() + hand_back_patience;
        for (backoff pauses{50ms, 1s};; co_await env.loop.sleep_for(pauses.next(env.random))) {
            const result<> outcome = co_await attempt();
            if (outcome) {
                co_return {};
            }
            if (kafka::is_withheld(outcome.error()) || env.loop.now() >= deadline) {
                co_return fail(
                    outcome.error().kind,
                    "{}. Ferry has stopped copying, but MirrorMaker 2 lacks its positions. Run this again",
                    outcome.error().message);
            }
        }
    }

    const flow_settings flow_;
    hand_back_order order_;
    kafka::cluster target_;
    checkpoint::control_log log_;
};

}  // namespace

task<result<std::vector<std::string>>> hand_back(environment& env, flow_settings flow,
                                                 hand_back_order order) {
    returner work{env, std::move(flow), std::move(order)};
    co_return co_await work.run();
}

}  // namespace ferry::replicator
