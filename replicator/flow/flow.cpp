#include "replicator/flow/flow.hpp"

#include "base/async/combinators.hpp"
#include "base/log.hpp"
#include "kafka/client/topic_deletion.hpp"
#include "replicator/failover/failover_desk.hpp"
#include "replicator/failover/operation_words.hpp"
#include "replicator/flow/reverse_keeper.hpp"
#include "replicator/flow/supervisor.hpp"
#include "replicator/groups/group_sync.hpp"

namespace ferry::replicator {
namespace {

// An instance that has just started may not have seen the opposite flow yet, and would leave out a group's
// offsets in that flow's copies.
std::shared_ptr<const lane_plan> assuming_an_opposite(lane_plan plan) {
    plan.has_opposite = true;
    return std::make_shared<lane_plan>(std::move(plan));
}

// Checks what operators ask for, and turns it into decisions in the journal.
class flow final : public flow_control {
public:
    flow(environment& env, flow_settings chosen, const std::string& instance_name)
        : env_{env},
          supervisor_{env, std::move(chosen), instance_name},
          selector_{settings()},
          desk_{env, supervisor_, instance_name},
          reverse_{env, supervisor_, instance_name} {}

    [[nodiscard]] const std::string& name() const override { return settings().name; }
    task<flow_status> status() override;
    task<> stop(instant deadline) override;
    failover_control* failovers() override { return &desk_; }
    [[nodiscard]] std::shared_ptr<flow_control> reverse() const override { return reverse_.flow(); }

    task<result<>> pause(std::optional<std::string> topic) override;
    task<result<>> resume(std::optional<std::string> topic) override;
    task<result<translation>> translate(std::string topic, std::int32_t partition, std::int64_t offset,
                                        direction towards) override;
    task<result<group_status>> move_group(std::string group, instant deadline) override;
    task<result<group_status>> follow_group(std::string group, instant deadline) override;
    task<result<step_list>> reseed(std::string topic, bool dry_run) override;
    task<result<step_list>> retire(std::optional<std::string> topic, bool dry_run) override;

private:
    [[nodiscard]] const flow_settings& settings() const { return supervisor_.settings(); }
    [[nodiscard]] const checkpoint::control_state& control() const { return *supervisor_.plan()->control; }
    [[nodiscard]] result<> check_has_journal() const;
    [[nodiscard]] result<> check_copies(const std::optional<std::string>& topic) const;
    task<result<>> replace_copy(kafka::cluster& target, const std::string& topic, const std::string& copy);

    environment& env_;
    supervisor supervisor_;
    topic_selector selector_;
    failover_desk desk_;
    reverse_keeper reverse_;
};

task<flow_status> flow::status() {
    flow_status now = co_await supervisor_.status();
    if (supervisor_.plan()) {
        now.failover = summarise_failovers(settings(), control().failover(), env_.loop.wall_now());
    }
    if (desk_.problem() && !now.source.problem) {
        now.notices.push_back(fmt::format("What follows the failover has to wait: {}.", *desk_.problem()));
    }
    if (settings().is_derived && now.state == flow_state::running && now.partitions.empty()) {
        now.state = flow_state::paused;
        now.notices.push_back(fmt::format("It waits for a failover of {} to hand it topics.",
                                          settings().opposites.front().name));
    }
    co_return now;
}

task<> flow::stop(instant deadline) {
    desk_.stop();
    std::vector<task<>> stops;
    stops.push_back(supervisor_.stop(deadline));
    stops.push_back(reverse_.stop(deadline));
    co_await when_all(env_.loop, std::move(stops));
}

result<> flow::check_has_journal() const {
    if (!supervisor_.plan()) {
        return fail(error_kind::unreachable, "{0} has not read its journal yet. See `ferry status {0}`",
                    name());
    }
    return {};
}

result<> flow::check_copies(const std::optional<std::string>& topic) const {
    TRY(check_has_journal());
    if (control().flow_retired()) {
        return fail(error_kind::refused, "{} is retired. To copy again, give a new flow another name",
                    name());
    }
    if (!topic) {
        return {};
    }
    topic_choice choice = selector_.select(*topic);
    if (const auto left_out = supervisor_.plan()->left_out.find(*topic);
        left_out != supervisor_.plan()->left_out.end()) {
        choice = {false, left_out->second};
    }
    // A topic that the source has lost may still be paused or retired.
    const kafka::cluster_view& source = supervisor_.source_view();
    if (choice.selected && !source.brokers.empty() && source.topic(*topic) == nullptr &&
        control().origin_of(selector_.target_name(*topic)) == nullptr) {
        choice = {false,
                  fmt::format("there is none. Use the name that it has on {}", settings().source.alias)};
    }
    if (!choice.selected) {
        return fail(error_kind::not_found, "{} does not copy a topic {}: {}", name(), *topic, choice.reason);
    }
    return {};
}

task<result<>> flow::pause(std::optional<std::string> topic) {
    CO_TRY(check_copies(topic));
    co_return co_await supervisor_.record(checkpoint::pause_order{topic});
}

task<result<>> flow::resume(std::optional<std::string> topic) {
    const std::optional<std::string> change = supervisor_.source_change();
    if (topic && change) {
        co_return fail(error_kind::refused, "{}", *change);
    }
    CO_TRY(check_copies(topic));
    if (topic && control().flow_paused()) {
        co_return fail(error_kind::refused, "the whole flow is paused. Run `ferry resume {}`", name());
    }
    if (!topic && !change && !control().flow_paused() && control().is_failed_over()) {
        co_return fail(error_kind::refused,
                       "{0} is failed over. See `ferry failback {0}`, or `ferry failover {0} --undo`",
                       name());
    }
    const std::string accepted = change ? supervisor_.source_view().cluster_id.value_or("") : "";
    co_return co_await supervisor_.record(checkpoint::resume_order{topic, accepted});
}

task<result<translation>> flow::translate(std::string topic, std::int32_t partition, std::int64_t offset,
                                          direction towards) {
    CO_TRY(check_has_journal());
    if (offset < 0) {
        co_return fail(error_kind::invalid, "an offset cannot be negative");
    }
    group_sync helper{env_, settings(), supervisor_.plan()};
    co_return co_await helper.translate({std::move(topic), partition}, offset, towards);
}

task<result<group_status>> flow::move_group(std::string group, instant deadline) {
    CO_TRY(check_copies(std::nullopt));
    group_sync helper{env_, settings(), assuming_an_opposite(*supervisor_.plan())};
    co_return co_await helper.move_group(std::move(group), deadline);
}

task<result<group_status>> flow::follow_group(std::string group, instant deadline) {
    CO_TRY(check_copies(std::nullopt));
    group_sync helper{env_, settings(), assuming_an_opposite(*supervisor_.plan())};
    co_return co_await helper.follow_group(std::move(group), deadline);
}

task<result<step_list>> flow::reseed(std::string topic, bool dry_run) {
    CO_TRY(check_copies(topic));
    const std::string copy = selector_.target_name(topic);
    const std::string& source_alias = settings().source.alias;
    const std::string& target_alias = settings().target.alias;
    // The copy may be the last one, so the original must be there to fill it.
    kafka::cluster source{env_, settings().source};
    kafka::cluster target{env_, settings().target};
    CO_TRY(co_await source.refresh({topic}));
    CO_TRY(co_await target.refresh({copy}));
    if (source.view().partition({topic, 0}) == nullptr ||
        source.view().cluster_id.value_or("") != control().source_cluster_id()) {
        co_return fail(error_kind::refused, "{} no longer has {}, so its copy is left as it is", source_alias,
                       topic);
    }
    if (!supervisor_.plan()->topics.contains(topic)) {
        co_return fail(error_kind::refused, "{} is not being copied now. See `ferry status {}`", topic,
                       name());
    }
    if (supervisor_.is_two_way(topic)) {
        co_return fail(
            error_kind::refused,
            "{0} is copied in both directions, so on {1} it holds records that {1} wrote itself. Retire "
            "the other flow first",
            topic, target_alias);
    }
    step_list steps{
        fmt::format("Delete {} on {}, with all its records and its groups' offsets there.", copy,
                    target_alias),
        fmt::format(
            "Create it again, and copy {} from the oldest offsets that {} has. Records that {} has dropped "
            "do not come back.",
            topic, source_alias, source_alias),
        "Translate the offsets of the groups that have not moved again.",
    };
    if (control().paused(topic) && !control().flow_paused()) {
        steps.push_back(fmt::format("End the pause of {}.", topic));
    }
    if (!dry_run) {
        CO_TRY(co_await replace_copy(target, topic, copy));
    }
    co_return steps;
}

task<result<>> flow::replace_copy(kafka::cluster& target, const std::string& topic, const std::string& copy) {
    if (const kafka::topic_view* old_copy = target.view().topic(copy)) {
        const kafka::uuid id = old_copy->id;
        CO_TRY(co_await supervisor_.record(checkpoint::reseed_order{topic, id}));
        CO_TRY(co_await kafka::delete_topic(target, copy, id));
    }
    log::info("{}: reseeding {}", name(), topic);
    // Whatever halted the old copy is gone with it.
    co_return co_await supervisor_.record(checkpoint::resume_order{topic});
}

task<result<step_list>> flow::retire(std::optional<std::string> topic, bool dry_run) {
    CO_TRY(check_has_journal());
    if (control().flow_retired() || (topic && control().retired_topics().contains(*topic))) {
        co_return step_list{"Nothing: it is retired already."};
    }
    CO_TRY(check_copies(topic));
    const std::string what = topic ? *topic : "every topic of " + name();
    step_list steps{
        fmt::format("Stop copying {} for good, on every instance, with its configs and its groups' offsets.",
                    what),
        fmt::format("Keep the copies and the offsets that are on {}.", settings().target.alias),
    };
    const flow_status now = co_await status();
    std::int64_t uncopied = 0;
    bool is_known = now.is_complete;
    for (const partition_status& partition : now.partitions) {
        if (!topic || partition.topic == *topic) {
            uncopied += partition.lag_records.value_or(0);
            is_known = is_known && partition.lag_records;
        }
    }
    if (!is_known) {
        steps.push_back(fmt::format("Leave an unknown number of offsets uncopied, at least {}.", uncopied));
    } else if (uncopied > 0) {
        steps.push_back(fmt::format("Leave {} offsets uncopied.", uncopied));
    }
    if (!topic) {
        steps.push_back(
            fmt::format("Keep the journal {}, for `ferry translate` and to tell where the copies came from. "
                        "Delete it only after taking the flow out of the configuration.",
                        settings().journal_topic));
    }
    if (!dry_run) {
        CO_TRY(co_await supervisor_.record(checkpoint::retire_order{topic}));
        log::info("{}: retired {}", name(), what);
    }
    co_return steps;
}

}  // namespace

std::unique_ptr<flow_control> start_flow(environment& env, flow_settings settings,
                                         const std::string& instance_name) {
    return std::make_unique<flow>(env, std::move(settings), instance_name);
}

}  // namespace ferry::replicator
