#include <algorithm>

#include "base/async/combinators.hpp"
#include "kafka/client/acl_queries.hpp"
#include "kafka/client/principal.hpp"
#include "replicator/acls/acl_rules.hpp"
#include "replicator/check/probes.hpp"
#include "replicator/failover/fence/fence_keeper.hpp"
#include "replicator/failover/readiness/assessment.hpp"
#include "replicator/selection/topic_selector.hpp"
#include "replicator/topics/topic_creation.hpp"

namespace ferry::replicator {
namespace {

using kafka::acl;
using kafka::acl_operation;
using kafka::acl_resource;

task<result<>> check_fence(assessment& check) {
    fence_keeper fences{check.context};
    CO_TRY_ASSIGN(const auto designs,
                  co_await fences.design(check.draft.request, check.draft.request.topics));
    std::map<std::string, std::vector<std::string>> unfenced;
    std::vector<std::string> by_acl;
    std::vector<std::string> by_size;
    for (const auto& [topic, fence] : designs) {
        if (fence) {
            (fence->kind == checkpoint::fence_kind::acl ? by_acl : by_size).push_back(topic);
        } else {
            unfenced[fence.error().message].push_back(topic);
        }
    }
    const std::string& source = check.context.source.alias();
    for (const auto& [why, topics] : unfenced) {
        check.note(check.order.producers_stopped ? severity::note : severity::blocker, "no_fence",
                   fmt::format("{} cannot be fenced on {} ({}).{}", a_few_of(topics), source, why,
                               check.order.producers_stopped
                                   ? " You have said that its producers are stopped."
                                   : " Stop its producers yourself, and add --producers-stopped."));
    }
    if (!by_acl.empty()) {
        check.note(severity::note, "fence",
                   fmt::format("Producers of {} on {} will get TOPIC_AUTHORIZATION_FAILED.", a_few_of(by_acl),
                               source));
    }
    if (!by_size.empty()) {
        check.note(
            severity::note, "fence",
            fmt::format("Producers of {} on {} will get MESSAGE_TOO_LARGE.", a_few_of(by_size), source));
    }
    co_return {};
}

// Those of the missing topics that the cluster would not create.
task<std::vector<std::string>> find_uncreatable(topic_admin& cluster, std::vector<std::string> topics) {
    std::map<std::string, new_topic> missing;
    for (const std::string& name : topics) {
        if (cluster.view().topic(name) == nullptr) {
            missing[name] = {.partitions = 1};
        }
    }
    std::vector<std::string> refused;
    for (const auto& [name, preview] : co_await cluster.preview(std::move(missing))) {
        if (!preview && !may_pass(preview.error())) {
            refused.push_back("Create on the topic " + name);
        }
    }
    co_return refused;
}

task<std::vector<std::string>> find_denied_groups(kafka::cluster& cluster, std::vector<std::string> groups) {
    std::vector<task<result<>>> probes;
    probes.reserve(groups.size());
    for (const std::string& group : groups) {
        probes.push_back(probe_group(cluster, group));
    }
    const auto outcomes = co_await when_all(cluster.env().loop, std::move(probes));
    std::vector<std::string> denied;
    for (std::size_t i = 0; i < groups.size(); ++i) {
        if (!outcomes[i] && outcomes[i].error().kind == error_kind::denied) {
            denied.push_back("Read on the group " + groups[i]);
        }
    }
    co_return denied;
}

task<> check_reverse_rights(assessment& check) {
    failover_context& context = check.context;
    const checkpoint::operation_request& request = check.draft.request;
    const flow_settings reverse{.source = context.flow.target,
                                .naming = context.flow.naming,
                                .journal_topic = request.reverse.journal_topic};
    std::vector<std::string> written{reverse.journal_topic};
    for (const scoped_topic& topic : request.topics) {
        if (topic.is_reversible()) {
            written.push_back(topic_selector{reverse}.target_name(topic.local));
        }
    }
    std::vector<std::string> groups = request.groups;
    groups.push_back(group_id_of(reverse));
    std::vector<std::string> missing = co_await find_uncreatable(*context.source_admin, written);
    std::ranges::move(co_await find_denied_groups(context.source, std::move(groups)),
                      std::back_inserter(missing));
    if (context.flow.delivery == delivery_mode::exactly_once) {
        const auto denied =
            co_await probe_transaction(context.source, transactional_id_of(reverse, 0), written);
        if (!denied && denied.error().kind == error_kind::denied) {
            missing.push_back(fmt::format("Write on the transactional ids {}.*", reverse.journal_topic));
        }
        for (const std::string& topic : denied.value_or(std::set<std::string>{})) {
            missing.push_back("Write on the topic " + topic);
        }
    }
    if (!missing.empty()) {
        check.note(
            severity::blocker, "reverse_rights",
            fmt::format(
                "For the reverse flow, ferry lacks these rights on {}: {}. Grant them, or use --no-reverse.",
                context.source.alias(), a_few_of(missing)));
    }
}

bool allows(const std::vector<acl>& entries, const std::string& principal, acl_operation right,
            acl_resource kind, const std::string& name) {
    return std::ranges::any_of(entries, [&](const acl& entry) {
        return entry.permission == kafka::acl_permission::allow && entry.covers(kind, name) &&
               (entry.principal == principal || entry.principal == kafka::every_principal) &&
               (entry.operation == right || entry.operation == acl_operation::all);
    });
}

// A super user needs no entry, and no request shows who is one. So this can only warn.
task<> check_applications_rights(assessment& check) {
    failover_context& context = check.context;
    const auto before = co_await kafka::describe_acls(context.source);
    auto after = co_await kafka::describe_acls(context.target);
    if (!before || !after) {
        if ((!before && before.error().kind == error_kind::denied) ||
            (!after && after.error().kind == error_kind::denied)) {
            check.note(severity::note, "untested",
                       "The applications' rights on the target: ferry may not read the ACLs.");
        }
        co_return;
    }
    if (context.flow.sync_acls) {
        const acl_plan grants =
            acl_rules{context.flow}.promote(check.draft.request.topics, false, {}, context.control()->acls());
        after->insert(after->end(), grants.create.begin(), grants.create.end());
    }
    std::set<std::string> principals;
    std::ranges::transform(*before, std::inserter(principals, principals.end()), &acl::principal);
    principals.erase(kafka::principal_of(context.flow.source).value_or(""));

    std::vector<std::string> missing;
    for (const std::string& principal : principals) {
        const auto compare = [&](acl_operation right, acl_resource kind, const std::string& here,
                                 const std::string& there) {
            if (allows(*before, principal, right, kind, here) &&
                !allows(*after, principal, right, kind, there)) {
                missing.push_back(fmt::format(
                    "{} for {} on {}", right == acl_operation::read ? "Read" : "Write", principal, there));
            }
        };
        for (const scoped_topic& topic : check.draft.request.topics) {
            compare(acl_operation::read, acl_resource::topic, topic.name, topic.copy);
            if (!topic.local.empty()) {
                compare(acl_operation::write, acl_resource::topic, topic.name, topic.local);
            }
            if (!topic.local.empty() && topic.local != topic.copy) {
                compare(acl_operation::read, acl_resource::topic, topic.name, topic.local);
            }
        }
        for (const std::string& group : check.draft.request.groups) {
            compare(acl_operation::read, acl_resource::group, group, group);
        }
    }
    if (!missing.empty()) {
        check.note(severity::warning, "application_rights",
                   fmt::format("Applications have rights on {} that they lack on {}: {}. Grant them.",
                               context.source.alias(), context.target.alias(), a_few_of(missing)));
    }
}

}  // namespace

task<result<>> check_rights(assessment& check) {
    failover_context& context = check.context;
    std::vector<std::string> locals;
    for (const scoped_topic& topic : check.draft.request.topics) {
        if (!topic.local.empty() && topic.local != topic.copy) {
            locals.push_back(topic.local);
        }
    }
    if (const auto missing = co_await find_uncreatable(*context.target_admin, locals); !missing.empty()) {
        check.note(check.unless_forced(), "target_rights",
                   fmt::format("Applications need topics of their own on {}, and ferry lacks {}. Grant that, "
                               "or create them.",
                               context.target.alias(), a_few_of(missing)));
    }
    if (check.is_forced()) {
        co_return {};
    }
    CO_TRY(co_await check_fence(check));
    if (!check.draft.request.reverse.name.empty()) {
        co_await check_reverse_rights(check);
    }
    co_await check_applications_rights(check);
    co_return {};
}

}  // namespace ferry::replicator
