#include "replicator/acls/acl_sync.hpp"

#include "base/log.hpp"
#include "kafka/client/acl_queries.hpp"
#include "kafka/client/group_queries.hpp"
#include "replicator/acls/acl_changes.hpp"

namespace ferry::replicator {
namespace {

void leave_out_fences(const checkpoint::control_state& control, checkpoint::traced_acls& entries) {
    for (const auto& [topic, fence] : control.failover().fences()) {
        for (const kafka::acl& entry : fence.acls) {
            if (fence.may_stand()) {
                entries.erase(entry);
            }
        }
    }
}

}  // namespace

acl_sync::acl_sync(environment& env, flow_settings flow)
    : env_{env},
      flow_{std::move(flow)},
      selector_{flow_},
      rules_{flow_},
      source_{env, flow_.source},
      target_{env, flow_.target},
      upstream_{source_, flow_},
      log_{target_, flow_.journal_topic} {}

task<> acl_sync::run() {
    while (true) {
        const result<> outcome = co_await sync_once();
        if (outcome) {
            problem_.reset();
        } else if (!std::exchange(problem_,
                                  fmt::format("ACLs are not synced: {}.", outcome.error().message))) {
            log::warning("{}: {}", flow_.name, *problem_);
        }
        co_await env_.loop.sleep_for(interval);
    }
}

task<result<>> acl_sync::sync_once() {
    CO_TRY(co_await target_.refresh({flow_.journal_topic}));
    CO_TRY(co_await log_.catch_up());
    const std::shared_ptr<const checkpoint::control_state> before = log_.state();
    if (before->failover().is_rest_failed_over()) {
        co_return {};  // The source may be gone for good, which is no problem of this task's.
    }
    acl_survey seen;
    CO_TRY(co_await survey_source(seen));
    CO_TRY_ASSIGN(seen.target, co_await survey_target(target_));
    CO_TRY(co_await log_.catch_up());
    const checkpoint::control_state& control = *log_.state();
    if (source_.view().cluster_id.value_or("") != control.source_cluster_id()) {
        co_return fail(error_kind::refused, "{} is another cluster than the journal's", source_.alias());
    }
    // A fence is journaled before it goes up and after it comes down, so one of the two states lists it.
    leave_out_fences(*before, seen.source_entries);
    leave_out_fences(control, seen.source_entries);
    sort_topics(seen);
    if (control.failover().is_rest_failed_over()) {
        co_return {};
    }

    acl_plan plan = rules_.follow(seen, control.acls());
    const std::size_t entries =
        std::max(control.acls().added.size() + plan.note.added.size() - plan.note.disowned.size(),
                 control.acls().held.size() + plan.note.held.size() - plan.note.dropped.size());
    if (entries > entries_max) {
        co_return fail(error_kind::too_large,
                       "there would be {} entries, and the limit is {}. Narrow them with exclude_principals",
                       entries, entries_max);
    }
    co_return co_await carry_out(std::move(plan), target_, log_, flow_.name);
}

task<result<>> acl_sync::survey_source(acl_survey& seen) {
    CO_TRY(co_await source_.refresh({}));
    const auto entries = co_await kafka::describe_acls(source_);
    if (!entries) {
        co_return fail(explain_acl_failure(entries.error(), source_, "Describe"));
    }
    // After the entries, since a flow journals one before it makes it.
    CO_TRY(co_await upstream_.catch_up());
    for (const kafka::acl& entry : *entries) {
        std::set<std::string>& path = seen.source_entries[entry];
        path.insert(source_.view().cluster_id.value_or(""));
        for (const inbound_flow& inbound : upstream_.flows()) {
            const checkpoint::traced_acls& added = inbound.control->acls().added;
            if (const auto brought = added.find(entry); brought != added.end()) {
                path.insert(brought->second.begin(), brought->second.end());
            }
        }
    }

    // A group that a silent broker leaves out must not lose its rights.
    const kafka::group_listing listing = co_await kafka::list_consumer_groups(source_);
    if (listing.gap && !kafka::is_withheld(*listing.gap)) {
        co_return fail(listing.gap->within(source_.alias()));
    }
    for (const auto& [name, group] : listing.groups) {
        seen.source_groups.insert(name);
    }
    for (std::string& name : group_selector{flow_}.named()) {
        seen.source_groups.insert(std::move(name));
    }
    co_return {};
}

// By the journal and not by what the source lists, so that a topic that is away for a moment keeps its
// rights.
void acl_sync::sort_topics(acl_survey& seen) const {
    const checkpoint::control_state& control = *log_.state();
    for (const auto& [copy, origin] : control.copies()) {
        const std::string& topic = origin.source_topic;
        if (control.failover().is_failed_over(topic) || control.retired_topics().contains(topic)) {
            seen.untouchable.insert(copy);
        } else if (selector_.select(topic).selected && selector_.target_name(topic) == copy) {
            seen.copies[topic] = copy;
        }
    }
    for (const auto& [number, topics] : control.failover().promotions()) {
        seen.has_promoted = true;
        for (const checkpoint::scoped_topic& topic : topics) {
            seen.untouchable.insert(topic.local);
        }
    }
}

}  // namespace ferry::replicator
