#include "replicator/flow/supervisor.hpp"

#include <algorithm>

#include "base/async/backoff.hpp"
#include "base/async/combinators.hpp"
#include "base/log.hpp"
#include "base/text/some_of.hpp"
#include "replicator/flow/flow_summary.hpp"
#include "replicator/flow/rival_flows.hpp"
#include "replicator/lane/history/reconcile.hpp"
#include "replicator/status/pacing.hpp"

namespace ferry::replicator {
namespace {

// Both must stay under the five seconds in which a new topic is to be found.
constexpr duration journal_interval = 500ms;
constexpr pacing topics_pace{1s, 1000, 4s};
constexpr pacing claims_pace{1s, 250, 60s};
constexpr duration order_timeout = 10s;
constexpr duration retiring_time = 5s;
// The share of a stop that is kept for leaving the group.
constexpr duration leaving_time = 500ms;

// Keeps a record of the longest names far below a broker's limit.
constexpr std::size_t copies_per_note = 500;

std::size_t partitions_in(const kafka::cluster_view& view) {
    std::size_t count = 0;
    for (const auto& [name, topic] : view.topics) {
        count += topic.partitions.size();
    }
    return count;
}

// Those that a failover in the other direction has told this flow to leave alone.
std::vector<std::string> held_topics(const checkpoint::control_state& control) {
    std::vector<std::string> topics;
    for (const auto& [copy, origin] : control.copies()) {
        const checkpoint::topic_standing& stands = control.failover().standing(origin.source_topic);
        if (stands.is_held && stands.promoted_by == 0) {
            topics.push_back(origin.source_topic);
        }
    }
    return topics;
}

bool adds_to(const checkpoint::copy_origin& noted, const checkpoint::copy_origin& seen) {
    return (seen.takes_over && !noted.takes_over) || (seen.is_heartbeats && !noted.is_heartbeats) ||
           !std::ranges::includes(noted.clusters, seen.clusters);
}

void follow_failovers(lane_plan& plan) {
    const checkpoint::failover_state& failover = plan.control->failover();
    for (const auto& [copy, origin] : plan.control->copies()) {
        const std::string& topic = origin.source_topic;
        if (const std::optional<std::string_view> why = plan.control->held_back(topic)) {
            plan.left_out[topic] = *why;
        } else if (origin.is_heartbeats && plan.control->is_failed_over()) {
            plan.left_out[topic] = "the flow is failed over";
        } else if (failover.is_rescued(topic)) {
            // Not from the provisioner: the copy's settings are the applications' now.
            plan.topics[topic] = {topic, copy, failover.active()->topic(topic)->partitions};
        }
    }
}

void find_opposite_takeovers(lane_plan& plan, const flow_settings& flow,
                             std::span<const inbound_flow> inbound) {
    if (flow.naming != topic_naming::same || flow.is_derived) {
        return;
    }
    for (const opposite_flow& other : flow.opposites) {
        if (other.takes_over && other.naming == topic_naming::same) {
            const topic_patterns patterns = patterns_of(other, flow);
            for (const auto& [name, topic] : plan.topics) {
                if (name == topic.target_name && patterns.apply(name).selected) {
                    plan.opposite_takeovers[name] = {other.journal_topic};
                }
            }
        }
    }
    for (const inbound_flow& other : inbound) {
        for (const auto& [name, origin] : other.control->copies()) {
            if (origin.takes_over && origin.keeps_name && other.has_brought(name, plan.target_cluster_id)) {
                plan.opposite_takeovers[name] = {other.journal_topic, other.control->lanes()};
            }
        }
    }
}

}  // namespace

supervisor::crew::crew(environment& env, const flow_settings& flow, journal_keeper& journal,
                       const std::string& instance_name)
    : journal_replacements{journal.replacements()},
      lanes{env, flow},
      member{journal.target(), flow, instance_name, lanes},
      news{env, flow, lanes, member},
      sharing{env.loop} {}

supervisor::supervisor(environment& env, flow_settings settings, std::string instance_name)
    : env_{env},
      settings_{std::move(settings)},
      instance_name_{std::move(instance_name)},
      selector_{settings_},
      source_{env, settings_.source},
      target_{env, settings_.target},
      upstream_{source_, settings_},
      beside_{target_, settings_},
      provisioner_{source_, target_, settings_},
      journal_{env, settings_, source_},
      bandwidth_{settings_.bandwidth ? std::make_shared<bandwidth_meter>(*settings_.bandwidth) : nullptr},
      source_answered_{env.loop},
      journal_changed_{env.loop},
      duties_{env.loop} {
    duties_.spawn(follow_journal());
    duties_.spawn(follow_topics());
    if (settings_.schemas) {
        subjects_.emplace(env, settings_, [this] { return leads() && !is_retired() ? plan_ : nullptr; });
        duties_.spawn(subjects_->run());
    }
}

task<> supervisor::follow_journal() {
    backoff pauses{10ms, journal_interval};
    while (!is_retired()) {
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
    // From here on nothing is written, so the journal can be deleted without the flow starting afresh.
    co_await disband(env_.loop.now() + retiring_time);
}

task<> supervisor::follow_topics() {
    while (!is_retired()) {
        const instant next_round = env_.loop.now() + topics_pace.among(partitions_in(source_.view()));
        note(source_problem_, co_await upstream_.catch_up(), source_.alias());
        source_answered_.notify_all();
        const bool had_crew = crew_ != nullptr;
        if (!source_problem_ && crew_ && !source_change() && co_await takes_part() &&
            co_await target_.refresh_all() && co_await judge_origins()) {
            co_await provision_topics();
        }
        if (had_crew || !crew_) {
            co_await journal_changed_.wait_until(next_round);
        }
    }
}

// An instance that the group has turned away must leave the journal and the topics to those that it has not.
task<bool> supervisor::takes_part() {
    const std::shared_ptr<crew> present = crew_;
    co_return co_await present->member.is_admitted();
}

// A copy's origins are journaled before it is created, so no flow out of the target can find it without them.
task<result<>> supervisor::judge_origins() {
    const auto goes_both_ways = [this](const auto& entry) { return is_two_way(entry.first); };
    if (std::ranges::any_of(source_.view().topics, goes_both_ways)) {
        CO_TRY(co_await beside_.catch_up());
    }
    const crossing between{source_.view().cluster_id.value_or(""), target_.view().cluster_id.value_or(""),
                           target_.alias()};
    std::vector<checkpoint::copies_note> notes;
    std::map<std::string, std::string> owners;  // For each copy, its original.
    not_carried_.clear();
    for (const std::string& topic : plan_->control->retired_topics()) {
        not_carried_[topic] = {origin_verdict::kind::skip, "it is retired"};
    }
    for (const auto& [topic, view] : source_.view().topics) {
        if (not_carried_.contains(topic) || plan_->control->held_back(topic) ||
            (!plan_->topics.contains(topic) && !selector_.select(topic).selected)) {
            continue;
        }
        const std::string copy = selector_.target_name(topic);
        // A target that has lost its topics takes even those that came from it.
        crossing way = between;
        if (plan_->control->failover().standing(topic).refills) {
            way.target_cluster_id.clear();
        }
        origin_verdict verdict = judge_origin(topic, settings_.naming == topic_naming::same && copy == topic,
                                              way, upstream_.flows());
        verdict.origin.takes_over = settings_.takes_over();
        verdict.origin.is_heartbeats = selector_.is_heartbeats(topic);
        const checkpoint::copy_origin* noted = plan_->control->origin_of(copy);
        const std::string& owner =
            owners.try_emplace(copy, noted != nullptr ? noted->source_topic : topic).first->second;
        if (owner != topic) {
            not_carried_[topic] = {
                origin_verdict::kind::refuse,
                fmt::format("its copy would be {}, which is the copy of {}. Change `rename`", copy, owner)};
        } else if (verdict.is != origin_verdict::kind::carry) {
            not_carried_[topic] = std::move(verdict);
        } else if (noted == nullptr || adds_to(*noted, verdict.origin)) {
            if (notes.empty() || notes.back().by_target_topic.size() >= copies_per_note) {
                notes.emplace_back();
            }
            notes.back().by_target_topic[copy] = std::move(verdict.origin);
        }
    }
    for (auto& [topic, reason] : co_await leave_to_rivals(notes, settings_.journal_topic, target_, beside_)) {
        not_carried_[topic] = {origin_verdict::kind::refuse, std::move(reason)};
    }
    for (checkpoint::copies_note& next : notes) {
        CO_TRY(co_await journal_.record(std::move(next)));
    }
    co_return {};
}

task<> supervisor::claim_copies() {
    const instant began = env_.loop.now();
    const std::vector<lane_report> reports = co_await lane_reports();
    next_claims_ = began + claims_pace.among(partitions_in(reports)) - topics_pace.usual / 2;
    // For each topic with a place in the journal: whether its copy is known to be this flow's own.
    std::map<std::string, bool> is_own;
    for (const lane_report& report : reports) {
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
}

task<> supervisor::provision_topics() {
    if (env_.loop.now() >= next_claims_) {
        co_await claim_copies();
    }
    std::set<std::string> left_out;
    for (const auto& [topic, verdict] : not_carried_) {
        left_out.insert(topic);
    }
    for (const auto& [topic, view] : source_.view().topics) {
        if (plan_->control->held_back(topic) || plan_->control->failover().is_failed_over(topic)) {
            left_out.insert(topic);
        } else if (const auto& stands = plan_->control->failover().standing(topic);
                   !stands.starts.empty() && !stands.refills) {
            // The copy is the original that was failed over.
            provisioner_.claim(topic);
        }
    }
    provisioner_.leave_out(std::move(left_out));
    topics_ = co_await provisioner_.provision();
    for (const auto& [topic, verdict] : not_carried_) {
        if (verdict.is == origin_verdict::kind::refuse) {
            topics_->blocked.push_back({topic, verdict.reason});
        } else if (topics_->notices.size() < topic_book::notices_max) {
            topics_->notices.push_back(fmt::format("{} is not copied: {}.", topic, verdict.reason));
        }
    }
    publish();
}

// Brings the lanes in line with the journal and the topics.
void supervisor::publish() {
    if (stopping_ || is_retired()) {
        return;
    }
    if (crew_ && crew_->journal_replacements != journal_.replacements()) {
        log::warning("{}: {}", settings_.name, notices().front());
        crew_->sharing.cancel();
        crew_.reset();
        topics_.reset();
    }
    auto next = std::make_shared<lane_plan>(lane_plan{
        .control = journal_.control(),
        .target_cluster_id = journal_.target().view().cluster_id.value_or(""),
        .bandwidth = bandwidth_,
        .memory = memory_,
        .meters = meters_,
    });
    if (!next->control) {
        return;
    }
    for (const auto& [topic, verdict] : not_carried_) {
        next->left_out[topic] = verdict.reason;
    }
    for (const std::string& topic : next->control->retired_topics()) {
        next->left_out[topic] = "it is retired";
    }
    follow_failovers(*next);
    next->has_opposite = std::ranges::any_of(upstream_.flows(), [&](const inbound_flow& flow) {
        return flow.control->source_cluster_id() == next->target_cluster_id;
    });
    for (const ready_topic& topic : topics_ ? std::span{topics_->ready} : std::span<ready_topic>{}) {
        if (!next->left_out.contains(topic.source_name)) {
            next->topics.emplace(topic.source_name, topic);
        }
        if (plan_ && topic.source_name == topic.target_name && is_two_way(topic.source_name) &&
            !was_copied_before(topic.target_name)) {
            next->two_way.insert(topic.source_name);
        }
    }
    find_opposite_takeovers(*next, settings_, upstream_.flows());
    if (crew_ && *next == *plan_) {
        return;
    }
    plan_ = std::move(next);
    if (!crew_ && !is_retired()) {
        crew_ = std::make_shared<crew>(env_, settings_, journal_, instance_name_);
        crew_->sharing.spawn(crew_->member.run());
        crew_->sharing.spawn(crew_->news.run());
        journal_changed_.notify_all();
    }
    if (crew_) {
        crew_->lanes.follow(plan_);
    }
}

void supervisor::note(std::optional<error>& problem, const result<>& outcome,
                      const std::string& alias) const {
    if (!outcome && (!problem || problem->kind != outcome.error().kind)) {
        log::warning("{}: {}: {}. Ferry keeps trying.", settings_.name, alias, outcome.error().message);
    } else if (outcome && problem) {
        log::info("{}: {} answers again", settings_.name, alias);
    }
    if (!outcome) {
        meters_->count_error(&problem == &source_problem_ ? cluster_role::source : cluster_role::target,
                             outcome.error());
    }
    problem = outcome ? std::nullopt : std::optional{outcome.error()};
}

task<std::vector<lane_report>> supervisor::lane_reports() {
    const std::shared_ptr<crew> present = crew_;
    if (!present) {
        co_return {};
    }
    co_return co_await present->lanes.reports();
}

std::optional<std::string> supervisor::source_change() const {
    const std::string seen = source_.view().cluster_id.value_or("");
    if (!crew_ || source_.view().brokers.empty() || seen == plan_->control->source_cluster_id()) {
        return std::nullopt;
    }
    return explain_changed_cluster(settings_, plan_->control->source_cluster_id(), seen);
}

std::vector<std::string> supervisor::notices() const {
    std::vector<std::string> all;
    if (journal_.replacements() > 0) {
        all.push_back(
            fmt::format("The journal {} on {} was lost with its topic or its cluster, so the flow began "
                        "afresh. Empty copies are filled from the start, and the others are halted.",
                        settings_.journal_topic, target_.alias()));
    }
    if (const std::optional<std::string> lanes = journal_.lanes_notice()) {
        all.push_back(*lanes);
    }
    if (const auto held = plan_ && plan_->control ? held_topics(*plan_->control) : std::vector<std::string>{};
        !held.empty()) {
        all.push_back(fmt::format(
            "The copy of {} on {} is fenced by a failover. Copying goes on when ferry lifts the fence: "
            "see `ferry unfence --help`.",
            some_of(held, 5), target_.alias()));
    }
    if (crew_) {
        std::ranges::move(crew_->news.notices(), std::back_inserter(all));
    }
    if (crew_ && crew_->member.notice()) {
        all.push_back(*crew_->member.notice());
    }
    if (subjects_) {
        all.insert(all.end(), subjects_->notices().begin(), subjects_->notices().end());
    }
    all.insert(all.end(), upstream_.notices().begin(), upstream_.notices().end());
    if (topics_) {
        all.insert(all.end(), topics_->notices.begin(), topics_->notices.end());
    }
    return all;
}

task<flow_status> supervisor::status() {
    // Taken first, so that nothing is claimed that the reports do not cover.
    flow_standing standing{
        .stopping = stopping_,
        .retired = is_retired(),
        .failed_over = plan_ && plan_->control->is_failed_over(),
        .blocked_by = crew_ && crew_->member.conflict() ? crew_->member.conflict() : source_change(),
        .paused = crew_ && plan_->control->flow_paused(),
        .lanes_settled = crew_ && crew_->member.settled(),
        .topics_known = topics_.has_value(),
        .has_started = has_started_,
        .is_divided = crew_ && crew_->member.is_divided(),
    };
    bulletin news{.instance = instance_name_};
    if (const std::shared_ptr<crew> present = crew_) {
        news = co_await present->news.whole_flow();
    }
    flow_status status{
        .name = settings_.name,
        .delivery = std::string{name_of(settings_.delivery)},
        .source = {source_.alias(), source_.view().cluster_id},
        .target = {target_.alias(), journal_.target().view().cluster_id},
        .blocked_topics = topics_ ? topics_->blocked : std::vector<blocked_topic>{},
        .groups = std::move(news.groups.groups),
        .notices = notices(),
        .instance = news.instance,
    };
    status.notices.insert(status.notices.end(), news.groups.notices.begin(), news.groups.notices.end());
    if (source_problem_) {
        status.source.problem = source_problem_->message;
    }
    if (target_problem_) {
        (target_problem_->kind == error_kind::invalid ? standing.blocked_by : status.target.problem) =
            target_problem_->message;
    }
    meters_->read_into(status);
    complete_status(status, standing, std::move(news.lanes));
    has_started_ = has_started_ || status.state == flow_state::running ||
                   status.state == flow_state::degraded || status.state == flow_state::standby;
    co_return status;
}

bool supervisor::was_copied_before(const std::string& copy) const {
    return journal_.replacements() > 0 || std::ranges::any_of(beside_.flows(), [&](const inbound_flow& flow) {
               return flow.journal_topic != settings_.journal_topic &&
                      flow.has_brought(copy, source_.view().cluster_id.value_or(""));
           });
}

bool supervisor::is_two_way(const std::string& topic) const {
    return std::ranges::any_of(upstream_.flows(), [&](const inbound_flow& flow) {
        return flow.has_brought(topic, plan_->target_cluster_id) && !flow.control->flow_retired();
    });
}

task<result<>> supervisor::record(checkpoint::decision next) {
    const auto written =
        co_await with_deadline(env_.loop, env_.loop.now() + order_timeout, journal_.record(std::move(next)));
    if (!written) {
        co_return fail(error_kind::timed_out,
                       "{} did not answer, so this may or may not hold. See `ferry status {}`",
                       target_.alias(), settings_.name);
    }
    publish();
    journal_changed_.notify_all();
    co_return *written;
}

task<result<>> supervisor::catch_up() {
    const auto read = co_await with_deadline(env_.loop, env_.loop.now() + order_timeout, journal_.catch_up());
    publish();
    co_return read.value_or(fail(error_kind::timed_out, "{} does not answer", target_.alias()));
}

task<> supervisor::stop(instant deadline) {
    stopping_ = true;
    duties_.cancel();
    co_await disband(deadline);
}

task<> supervisor::disband(instant deadline) {
    if (const std::shared_ptr<crew> last = crew_) {
        last->sharing.cancel();
        co_await last->lanes.hold({}, deadline - leaving_time);
        co_await with_deadline(env_.loop, std::min(deadline, env_.loop.now() + leaving_time),
                               last->member.leave());
        crew_.reset();
    }
}

}  // namespace ferry::replicator
