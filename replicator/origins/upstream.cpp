#include "replicator/origins/upstream.hpp"

#include <algorithm>

#include "base/async/backoff.hpp"
#include "kafka/client/leader_queries.hpp"

namespace ferry::replicator {
namespace {

// Any flow's journal has no leader for a moment after it is created or moved.
constexpr duration journal_leader_patience = 3s;

}  // namespace

task<result<>> upstream::catch_up() {
    environment& env = source_.env();
    const instant deadline = env.loop.now() + journal_leader_patience;
    const auto may_mend = [](const auto& failure) {
        return kafka::is_retriable(kafka::code_of(failure.second));
    };
    CO_TRY_ASSIGN(auto failures, co_await read_journals());
    const bool needs_all = flow_.naming == topic_naming::same;
    backoff pauses{20ms, 500ms};
    while (needs_all && env.loop.now() < deadline && std::ranges::any_of(failures, may_mend)) {
        co_await env.loop.sleep_for(pauses.next(env.random));
        CO_TRY_ASSIGN(failures, co_await read_journals());
    }
    notices_.clear();
    for (const auto& [which, why] : failures) {
        CO_TRY(take_failure(which.topic, why));
    }
    co_return {};
}

// Gives those that it could not read.
task<result<kafka::by_partition<error>>> upstream::read_journals() {
    CO_TRY(co_await source_.refresh_all());
    // A topic that ferry may not describe is left out of the whole list, as if it did not exist.
    const auto is_unlisted = [this](const std::string& journal) {
        return source_.view().topic(journal) == nullptr;
    };
    if (std::ranges::any_of(flow_.source_journals, is_unlisted)) {
        CO_TRY(co_await source_.refresh(flow_.source_journals));
    }
    find_journals();

    kafka::by_partition<std::int64_t> questions;
    for (const auto& [name, journal] : journals_) {
        questions[{name, checkpoint::control_partition}] = kafka::latest_offset;
    }
    const auto ends =
        co_await kafka::list_offsets(source_, std::move(questions), kafka::isolation::read_committed);
    kafka::by_partition<error> failures;
    for (const auto& [which, end] : ends) {
        checkpoint::control_log& log = journals_.at(which.topic).log;
        const kafka::topic_view* seen = source_.view().topic(which.topic);
        result<> read = seen != nullptr ? kafka::check(seen->problem) : result<>{};
        if (read && (!end || *end > log.next_offset())) {
            read = end ? co_await log.catch_up() : fail(end.error());
        }
        if (!read) {
            failures.emplace(which, read.error());
        }
    }

    flows_.clear();
    for (const auto& [name, journal] : journals_) {
        flows_.push_back({name, journal.log.state()});
    }
    co_return failures;
}

task<result<>> upstream::append(std::string journal_topic, checkpoint::decision next) {
    const auto found = journals_.find(journal_topic);
    if (found == journals_.end()) {
        co_return fail(error_kind::not_found, "it does not exist");
    }
    co_return co_await found->second.log.append(std::move(next));
}

bool upstream::is_configured(const std::string& journal) const {
    return std::ranges::count(flow_.source_journals, journal) > 0;
}

void upstream::find_journals() {
    std::erase_if(journals_, [this](const auto& entry) {
        const kafka::topic_view* topic = source_.view().topic(entry.first);
        return topic == nullptr || topic->id != entry.second.topic_id;
    });
    for (const auto& [name, topic] : source_.view().topics) {
        if ((name.starts_with(journal_topic_prefix) || is_configured(name)) && !journals_.contains(name)) {
            journals_.emplace(name, followed{topic.id, {source_, name}});
        }
    }
}

result<> upstream::take_failure(const std::string& journal, const error& why) {
    const bool lasts = kafka::is_withheld(why) || why.kind == error_kind::malformed;
    const std::string what = fmt::format("the journal {} cannot be read: {}", journal, why.message);
    if (flow_.naming == topic_naming::same && (is_configured(journal) || !lasts)) {
        return fail(why.kind, "{}. With unchanged names ferry needs it to send no record back{}", what,
                    why.kind == error_kind::denied ? ". Grant Read on that topic" : "");
    }
    if (lasts) {
        notices_.push_back(fmt::format("{}: {}. Only names show whether that flow's copies came from {}.",
                                       source_.alias(), what, flow_.target.alias));
    }
    return {};
}

}  // namespace ferry::replicator
