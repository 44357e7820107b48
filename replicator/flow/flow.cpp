#include "replicator/flow/flow.hpp"

#include <algorithm>

#include "base/async/backoff.hpp"
#include "base/async/combinators.hpp"
#include "base/log.hpp"
#include "replicator/flow/flow_summary.hpp"
#include "replicator/flow/journal_keeper.hpp"
#include "replicator/flow/membership.hpp"
#include "replicator/lane/history/reconcile.hpp"

namespace ferry::replicator {
namespace {

// Both must stay well under the five seconds in which a new topic is to be found.
constexpr duration journal_interval = 500ms;
constexpr duration topics_interval = 1s;
constexpr duration order_timeout = 10s;
// The share of a stop that is kept for leaving the group.
constexpr duration leaving_time = 500ms;

// This instance's part in the flow, under one journal.
struct crew {
    crew(environment& env, const flow_settings& flow, journal_keeper& journal,
         const std::string& instance_name)
        : journal_replacements{journal.replacements()},
          lanes{env, flow},
          member{journal.target(), flow, instance_name, journal.control()->lanes(), lanes},
          sharing{env.loop} {}

    int journal_replacements;
    lane_set lanes;
    membership member;
    task_group sharing;
};

// Supervises one flow. It keeps the journal and the topics in order, and gives the lanes their plan; no
// record passes through it.
class flow final : public flow_control {
public:
    flow(environment& env, flow_settings settings, std::string instance_name);

    [[nodiscard]] const std::string& name() const override { return settings_.name; }
    task<flow_status> status() override;
    task<result<>> pause(std::optional<std::string> topic) override;
    task<result<>> resume(std::optional<std::string> topic) override;
    task<> stop(instant deadline) override;

private:
    task<> follow_journal();
    task<> follow_topics();
    task<> provision_topics();
    void publish();
    void note(std::optional<error>& problem, const result<>& outcome, const std::string& alias) const;

    task<std::vector<lane_report>> lane_reports();
    task<result<>> order(const std::optional<std::string>& topic, checkpoint::decision next);
    [[nodiscard]] std::optional<std::string> source_change() const;
    [[nodiscard]] std::vector<std::string> notices() const;

    environment& env_;
    flow_settings settings_;
    std::string instance_name_;
    kafka::cluster source_;
    kafka::cluster target_;
    topic_provisioner provisioner_;
    journal_keeper journal_;

    std::optional<provisioning> topics_;
    std::optional<error> source_problem_;
    std::optional<error> target_problem_;
    std::shared_ptr<const lane_plan> plan_;
    std::shared_ptr<crew> crew_;
    bool has_started_ = false;
    bool stopping_ = false;

    condition source_answered_;
    condition journal_changed_;
    task_group duties_;
};

flow::flow(environment& env, flow_settings settings, std::string instance_name)
    : env_{env},
      settings_{std::move(settings)},
      instance_name_{std::move(instance_name)},
      source_{env, settings_.source},
      target_{env, settings_.target},
      provisioner_{source_, target_, settings_},
      journal_{env, settings_, source_},
      source_answered_{env.loop},
      journal_changed_{env.loop},
      duties_{env.loop} {
    duties_.spawn(follow_journal());
    duties_.spawn(follow_topics());
}

task<> flow::follow_journal() {
    backoff pauses{10ms, journal_interval};
    while (true) {
        const result<> outcome = co_await journal_.follow();
        // A journal that was created a moment ago has no leader yet, which is not worth a report.
        const duration pause = pauses.next(env_.random);
        if (outcome || !kafka::is_retriable(kafka::code_of(outcome.error())) ||
            pause > journal_interval / 4) {
            note(target_problem_, outcome, target_.alias());
        }
        publish();
        if (outcome && crew_) {
            pauses.reset();
            co_await env_.loop.sleep_for(journal_interval);
        } else {
            co_await source_answered_.wait_for(pause);
        }
    }
}

task<> flow::follow_topics() {
    while (true) {
        const instant next_round = env_.loop.now() + topics_interval;
        note(source_problem_, co_await source_.refresh_all(), source_.alias());
        source_answered_.notify_all();
        if (!source_problem_ && crew_ && !source_change() && co_await target_.refresh_all()) {
            co_await provision_topics();
        }
        co_await journal_changed_.wait_until(next_round);
    }
}

task<> flow::provision_topics() {
    // For each topic with a place in the journal: whether its copy is known to be this flow's own.
    std::map<std::string, bool> is_own;
    for (const lane_report& report : co_await lane_reports()) {
        for (const partition_status& partition : report.partitions) {
            const std::optional<cause> why =
                partition.halted ? std::optional{partition.halted->why} : std::nullopt;
            if (partition.position) {
                is_own.try_emplace(partition.topic, true).first->second &= why != cause::target_not_empty;
            }
            if (why == cause::record_refused || why == cause::target_topic) {
                provisioner_.recheck(partition.topic);
            }
        }
    }
    for (const auto& [topic, own] : is_own) {
        if (own) {
            provisioner_.claim(topic);
        }
    }
    topics_ = co_await provisioner_.provision();
    publish();
}

// Brings the lanes in line with the journal and the topics.
void flow::publish() {
    if (stopping_) {
        return;
    }
    if (crew_ && crew_->journal_replacements != journal_.replacements()) {
        log::warning("{}: {}", name(), notices().front());
        crew_->sharing.cancel();
        crew_.reset();
        topics_.reset();
    }
    auto next = std::make_shared<lane_plan>(lane_plan{.control = journal_.control()});
    if (!next->control) {
        return;
    }
    if (topics_) {
        for (const ready_topic& topic : topics_->ready) {
            next->topics.emplace(topic.source_name, topic);
        }
    }
    if (!crew_) {
        crew_ = std::make_shared<crew>(env_, settings_, journal_, instance_name_);
        crew_->sharing.spawn(crew_->member.run());
    } else if (next->control == plan_->control && next->topics == plan_->topics) {
        return;
    }
    if (!plan_ || next->control != plan_->control) {
        journal_changed_.notify_all();
    }
    plan_ = std::move(next);
    crew_->lanes.follow(plan_);
}

void flow::note(std::optional<error>& problem, const result<>& outcome, const std::string& alias) const {
    if (!outcome && (!problem || problem->kind != outcome.error().kind)) {
        log::warning("{}: {}: {}. Ferry keeps trying.", name(), alias, outcome.error().message);
    } else if (outcome && problem) {
        log::info("{}: {} answers again", name(), alias);
    }
    problem = outcome ? std::nullopt : std::optional{outcome.error()};
}

task<std::vector<lane_report>> flow::lane_reports() {
    const std::shared_ptr<crew> present = crew_;
    if (!present) {
        co_return {};
    }
    co_return co_await present->lanes.reports();
}

std::optional<std::string> flow::source_change() const {
    const std::string seen = source_.view().cluster_id.value_or("");
    if (!crew_ || source_.view().brokers.empty() || seen == plan_->control->source_cluster_id()) {
        return std::nullopt;
    }
    return explain_changed_cluster(settings_, plan_->control->source_cluster_id(), seen);
}

std::vector<std::string> flow::notices() const {
    std::vector<std::string> all;
    if (journal_.replacements() > 0) {
        all.push_back(
            fmt::format("The journal {} on {} was lost with its topic or its cluster, so the flow began "
                        "afresh. Empty copies are filled from the start, and the others are halted.",
                        settings_.journal_topic, target_.alias()));
    }
    if (crew_ && plan_->control->lanes() != settings_.lanes) {
        all.push_back(
            fmt::format("`lanes: {}` has no effect. The flow keeps the {} that it first started with.",
                        settings_.lanes, plan_->control->lanes()));
    }
    if (crew_ && crew_->member.notice()) {
        all.push_back(*crew_->member.notice());
    }
    if (topics_) {
        all.insert(all.end(), topics_->notices.begin(), topics_->notices.end());
    }
    return all;
}

task<flow_status> flow::status() {
    // Taken first, so that nothing is claimed that the reports do not cover.
    flow_standing standing{
        .stopping = stopping_,
        .blocked_by = crew_ && crew_->member.conflict() ? crew_->member.conflict() : source_change(),
        .paused = crew_ && plan_->control->flow_paused(),
        .lanes_settled = crew_ && crew_->member.settled(),
        .topics_known = topics_.has_value(),
        .has_started = has_started_,
    };
    std::vector<lane_report> reports = co_await lane_reports();
    flow_status status{
        .name = name(),
        .delivery = std::string{name_of(settings_.delivery)},
        .source = {source_.alias(), source_.view().cluster_id},
        .target = {target_.alias(), journal_.target().view().cluster_id},
        .blocked_topics = topics_ ? topics_->blocked : std::vector<blocked_topic>{},
        .notices = notices(),
    };
    if (source_problem_) {
        status.source.problem = source_problem_->message;
    }
    if (target_problem_) {
        (target_problem_->kind == error_kind::invalid ? standing.blocked_by : status.target.problem) =
            target_problem_->message;
    }
    complete_status(status, standing, std::move(reports));
    has_started_ =
        has_started_ || status.state == flow_state::running || status.state == flow_state::degraded;
    co_return status;
}

task<result<>> flow::pause(std::optional<std::string> topic) {
    co_return co_await order(topic, checkpoint::pause_order{topic});
}

task<result<>> flow::resume(std::optional<std::string> topic) {
    if (topic && crew_ && plan_->control->flow_paused()) {
        co_return fail(error_kind::refused, "the whole flow is paused. Run `ferry resume {}`", name());
    }
    const std::optional<std::string> change = source_change();
    if (topic && change) {
        co_return fail(error_kind::refused, "{}", *change);
    }
    const std::string accepted = change ? source_.view().cluster_id.value_or("") : "";
    co_return co_await order(topic, checkpoint::resume_order{topic, accepted});
}

task<result<>> flow::order(const std::optional<std::string>& topic, checkpoint::decision next) {
    if (!crew_ || stopping_) {
        co_return fail(error_kind::unreachable,
                       "{} has no journal to write that to yet. See `ferry status {}`", name(), name());
    }
    if (topic) {
        const topic_choice choice = topic_selector{settings_}.select(*topic);
        const bool is_missing = !source_.view().brokers.empty() && source_.view().topic(*topic) == nullptr;
        if (!choice.selected || (is_missing && !plan_->control->paused(*topic))) {
            co_return fail(error_kind::not_found,
                           "{} does not copy a topic {}: {}. Use the name that it has on {}", name(), *topic,
                           choice.selected ? "there is none" : choice.reason, source_.alias());
        }
    }
    const auto written =
        co_await with_deadline(env_.loop, env_.loop.now() + order_timeout, journal_.record(std::move(next)));
    if (!written) {
        co_return fail(error_kind::timed_out,
                       "{} did not answer, so this may or may not hold. See `ferry status {}`",
                       target_.alias(), name());
    }
    publish();
    co_return *written;
}

task<> flow::stop(instant deadline) {
    stopping_ = true;
    duties_.cancel();
    if (const std::shared_ptr<crew> last = crew_) {
        last->sharing.cancel();
        co_await last->lanes.hold({}, deadline - leaving_time);
        co_await with_deadline(env_.loop, std::min(deadline, env_.loop.now() + leaving_time),
                               last->member.leave());
    }
}

}  // namespace

std::unique_ptr<flow_control> start_flow(environment& env, flow_settings settings,
                                         std::string instance_name) {
    return std::make_unique<flow>(env, std::move(settings), std::move(instance_name));
}

}  // namespace ferry::replicator
