#include "replicator/subjects/subject_keeper.hpp"

#include "base/log.hpp"

namespace ferry::replicator {
namespace {

// It finds what the target's registry has lost.
constexpr duration full_look_interval = 5min;
constexpr std::size_t subject_notices_max = 20;

// Such trouble is the same for every subject.
bool concerns_a_whole_registry(const error& why) {
    return why.kind == error_kind::unreachable || why.kind == error_kind::timed_out;
}

task<result<>> seed_subject(schemas::registry_client& target, std::string from, std::string to) {
    CO_TRY_ASSIGN(const auto present, co_await target.versions(to, false));
    CO_TRY_ASSIGN(const auto numbers, co_await target.versions(from, false));
    bool has_changed = false;
    // An earlier attempt may have got halfway. A subject with any other history is the applications' own.
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        CO_TRY_ASSIGN(const auto entry, co_await target.version({from, numbers[index]}));
        if (!entry) {
            continue;
        }
        CO_TRY_ASSIGN(const placed_schema placed,
                      co_await register_anew(target, {.subject = to, .may_write = index >= present.size()},
                                             entry->content));
        if (placed.version == 0) {
            co_return {};
        }
        has_changed = has_changed || placed.is_new;
    }
    if (has_changed) {
        CO_TRY_ASSIGN(const auto level, co_await target.compatibility(from));
        CO_TRY(co_await target.set_compatibility(to, level));
    }
    co_return {};
}

}  // namespace

bool is_written_on_target(const lane_plan& plan, const flow_settings& flow, const std::string& topic) {
    return plan.control->failover().is_failed_over(topic) || !plan.topics.contains(topic) ||
           (flow.naming == topic_naming::same &&
            (plan.two_way.contains(topic) || (!flow.is_derived && plan.has_opposite)));
}

task<result<std::vector<error>>> copy_subjects(subject_mirror& mirror, const flow_settings& flow,
                                               std::set<std::string> topics) {
    const std::vector<name_pattern> named = compile_patterns(flow.schemas->subjects);
    CO_TRY_ASSIGN(const auto subjects, co_await mirror.source().subjects());
    std::vector<error> troubles;
    for (const std::string& subject : subjects) {
        const std::optional<topic_subject> owner = topic_of_subject(subject);
        if (owner ? !topics.contains(owner->topic) : first_match(named, subject) == nullptr) {
            continue;
        }
        if (const result<> copied = co_await mirror.copy_subject(subject);
            !copied && concerns_a_whole_registry(copied.error())) {
            co_return fail(copied.error());
        } else if (!copied && troubles.size() < subject_notices_max) {
            troubles.push_back(copied.error().within("the subject " + subject));
        }
    }
    co_return troubles;
}

task<result<>> promote_subjects(schemas::registry_client& target, std::vector<promoted_topic> topics) {
    CO_TRY_ASSIGN(const auto subjects, co_await target.subjects());

    for (const std::string& subject : subjects) {
        const std::optional<topic_subject> owner = topic_of_subject(subject);
        const auto topic =
            owner ? std::ranges::find(topics, owner->topic, &promoted_topic::copy) : topics.end();
        if (topic == topics.end()) {
            continue;
        }
        CO_TRY(co_await make_writable(target, subject));
        if (!topic->local.empty() && topic->local != topic->copy) {
            CO_TRY(co_await seed_subject(target, subject, topic->local + owner->suffix));
        }
    }
    co_return {};
}

subject_keeper::subject_keeper(environment& env, const flow_settings& flow,
                               std::function<std::shared_ptr<const lane_plan>()> plan)
    : loop_{env.loop},
      flow_{flow},
      plan_{std::move(plan)},
      rules_{flow},
      mirror_{env, flow, rules_, [this](const std::string& topic) {
                  const auto newest = plan_();
                  return !newest || is_written_on_target(*newest, flow_, topic);
              }} {}

task<> subject_keeper::run() {
    while (true) {
        const std::shared_ptr<const lane_plan> plan = plan_();
        std::vector<std::string> notices;
        for (const error& trouble : plan ? co_await keep_up(plan) : std::vector<error>{}) {
            notices.push_back(fmt::format("Schemas: {}.", trouble.message));
            if (std::ranges::count(notices_, notices.back()) == 0) {
                log::warning("{}: {}", flow_.name, notices.back());
            }
        }
        notices_ = std::move(notices);
        co_await loop_.sleep_for(plan && !topics_.empty() ? flow_.schemas->interval
                                                          : std::min<duration>(flow_.schemas->interval, 1s));
    }
}

task<std::vector<error>> subject_keeper::keep_up(std::shared_ptr<const lane_plan> plan) {
    std::vector<error> troubles;
    if (const result<> finished = co_await finish_promotions(plan); !finished) {
        troubles.push_back(finished.error().within("the subjects are not writable yet"));
    }
    std::set<std::string> topics;
    for (const auto& [name, topic] : plan->topics) {
        if (rules_.mirrors_schemas_of(name) && !plan->left_out.contains(name) &&
            !plan->control->paused(name) && !plan->control->failover().is_failed_over(name)) {
            topics.insert(name);
        }
    }
    if (!std::ranges::includes(topics, topics_) || loop_.now() >= next_full_look_) {
        next_full_look_ = loop_.now() + full_look_interval;
        mirror_.forget();
    }
    topics_ = topics;
    if (!topics.empty()) {
        const auto copied = co_await copy_subjects(mirror_, flow_, std::move(topics));
        std::ranges::copy(copied ? *copied : std::vector{copied.error()}, std::back_inserter(troubles));
    }
    co_return troubles;
}

// A failover does not wait for a registry that is down, and a round here may have been under way during it.
task<result<>> subject_keeper::finish_promotions(std::shared_ptr<const lane_plan> plan) {
    auto done = promotions_done_;
    std::vector<promoted_topic> due;
    for (const auto& [number, topics] : plan->control->failover().promotions()) {
        for (const checkpoint::scoped_topic& topic : topics) {
            if (plan->control->failover().is_failed_over(topic.name) &&
                done.emplace(topic.name, number).second) {
                due.push_back({topic.copy, topic.local});
            }
        }
    }
    if (!due.empty()) {
        CO_TRY(co_await promote_subjects(mirror_.target(), std::move(due)));
    }
    promotions_done_ = std::move(done);
    co_return {};
}

}  // namespace ferry::replicator
