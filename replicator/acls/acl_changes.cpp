#include "replicator/acls/acl_changes.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/text/some_of.hpp"
#include "kafka/client/acl_queries.hpp"
#include "kafka/client/leader_queries.hpp"
#include "replicator/acls/acl_text.hpp"

namespace ferry::replicator {
namespace {

// Keeps a record of long names far below a broker's limit.
constexpr std::size_t acls_per_note = 200;
constexpr std::size_t acls_logged_max = 10;

template <class Entries>
void move_some(Entries& from, Entries& to, std::size_t& room) {
    for (; room > 0 && !from.empty(); --room) {
        to.insert(from.extract(from.begin()));
    }
}

kafka::acl_permission permission_of(const kafka::acl& entry) {
    return entry.permission;
}

kafka::acl_permission permission_of(const checkpoint::traced_acls::value_type& traced) {
    return traced.first.permission;
}

template <class Entries>
Entries take_denials(Entries& entries) {
    const auto denies = [](const auto& each) { return permission_of(each) == kafka::acl_permission::deny; };
    Entries denials;
    std::ranges::copy_if(entries, std::inserter(denials, denials.end()), denies);
    std::erase_if(entries, denies);
    return denials;
}

// A promotion may come between two records, so denials are the first to be held and the last to be dropped.
task<result<>> journal_in_parts(checkpoint::acl_note rest, checkpoint::control_log& log) {
    checkpoint::traced_acls held_denials = take_denials(rest.held);
    std::set<kafka::acl> dropped_denials = take_denials(rest.dropped);
    while (true) {
        checkpoint::acl_note part;
        std::size_t room = acls_per_note;
        move_some(held_denials, part.held, room);
        move_some(rest.held, part.held, room);
        move_some(rest.dropped, part.dropped, room);
        move_some(dropped_denials, part.dropped, room);
        move_some(rest.added, part.added, room);
        move_some(rest.disowned, part.disowned, room);
        if (room == acls_per_note) {
            co_return {};
        }
        CO_TRY(co_await log.append(std::move(part)));
    }
}

std::vector<kafka::acl> those_that(kafka::acl_permission permit, std::vector<kafka::acl> entries) {
    std::erase_if(entries, [&](const kafka::acl& entry) { return entry.permission != permit; });
    return entries;
}

void log_acl_changes(const std::string& flow_name, std::string_view change,
                     const std::vector<kafka::acl>& entries) {
    std::vector<std::string> texts;
    std::ranges::transform(entries, std::back_inserter(texts),
                           [](const auto& each) { return text_of(each); });
    if (!texts.empty()) {
        log::info("{}: {} ACLs: {}", flow_name, change, some_of(texts, acls_logged_max));
    }
}

// In this order nobody has, in between, a right that they have neither before nor after.
task<result<>> change_target(const acl_plan& plan, kafka::cluster& target) {
    using enum kafka::acl_permission;
    CO_TRY(co_await kafka::create_acls(target, those_that(deny, plan.create)));
    CO_TRY(co_await kafka::create_acls(target, those_that(allow, plan.create)));
    CO_TRY(co_await kafka::delete_acls(target, those_that(allow, plan.remove)));
    co_return co_await kafka::delete_acls(target, those_that(deny, plan.remove));
}

}  // namespace

error explain_acl_failure(const error& why, const kafka::cluster& cluster, std::string_view right) {
    error explained = why.within(cluster.alias());
    if (kafka::code_of(why) == kafka::error_code::cluster_authorization_failed) {
        explained.message = fmt::format("ferry lacks {} on the cluster {}", right, cluster.alias());
    }
    return explained;
}

task<result<target_survey>> survey_target(kafka::cluster& target) {
    CO_TRY(co_await target.refresh_all());
    const auto entries = co_await kafka::describe_acls(target);
    if (!entries) {
        co_return fail(explain_acl_failure(entries.error(), target, "Describe"));
    }
    target_survey seen{target.view().cluster_id.value_or(""), {entries->begin(), entries->end()}};
    for (const auto& [name, topic] : target.view().topics) {
        seen.topics.insert(name);
    }
    co_return seen;
}

task<result<>> carry_out(acl_plan plan, kafka::cluster& target, checkpoint::control_log& log,
                         const std::string& flow_name) {
    // Entries that ferry cannot make must not count as its own: somebody may make them by hand.
    if (!plan.create.empty() && !co_await kafka::may_change_acls(target)) {
        plan.note.added.clear();
        CO_TRY(co_await journal_in_parts(std::move(plan.note), log));
        co_return fail(explain_acl_failure(kafka::to_error(kafka::error_code::cluster_authorization_failed),
                                           target, "Alter"));
    }
    CO_TRY(co_await journal_in_parts(std::move(plan.note), log));
    if (const result<> changed = co_await change_target(plan, target); !changed) {
        co_return fail(explain_acl_failure(changed.error(), target, "Alter"));
    }
    log_acl_changes(flow_name, "added", plan.create);
    log_acl_changes(flow_name, "removed", plan.remove);
    co_return {};
}

task<result<std::size_t>> grant_held_rights(kafka::cluster& target, const flow_settings& flow,
                                            std::vector<checkpoint::scoped_topic> promoted) {
    if (!flow.sync_acls) {
        co_return 0;
    }
    checkpoint::control_log log{target, flow.journal_topic};
    CO_TRY_ASSIGN(const target_survey seen, co_await survey_target(target));
    CO_TRY(co_await log.catch_up());
    acl_plan plan = acl_rules{flow}.promote(promoted, log.state()->failover().is_rest_failed_over(), seen,
                                            log.state()->acls());
    const std::size_t count = plan.create.size();
    CO_TRY(co_await carry_out(std::move(plan), target, log, flow.name));
    co_return count;
}

}  // namespace ferry::replicator
