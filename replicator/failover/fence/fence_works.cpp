#include "replicator/failover/fence/fence_works.hpp"

#include <algorithm>
#include <set>

#include "base/planted_bugs.hpp"
#include "kafka/client/acl_queries.hpp"
#include "kafka/client/leader_queries.hpp"
#include "kafka/client/principal.hpp"
#include "replicator/check/probes.hpp"

namespace ferry::replicator {
namespace {

using checkpoint::fence_kind;
using checkpoint::topic_fence;

task<result<std::vector<kafka::acl>>> changeable_acls(kafka::cluster& cluster) {
    auto entries = co_await kafka::describe_acls(cluster, kafka::acl_resource::topic);
    if (!entries && entries.error().kind == error_kind::unsupported) {
        co_return fail(error_kind::unsupported, "the cluster has no authorizer");
    }
    if (entries ? !co_await kafka::may_change_acls(cluster) : kafka::is_withheld(entries.error())) {
        co_return fail(error_kind::unsupported, "ferry lacks Describe and Alter on the cluster");
    }
    co_return entries;
}

fence_list of_kind(const kafka::cluster& cluster, fence_list fences, fence_kind kind) {
    std::erase_if(fences, [&](const topic_fence& fence) {
        // An ACL outlives its topic, and would meet the next one of that name.
        return fence.kind != kind ||
               (kind == fence_kind::size && cluster.view().topic(fence.topic) == nullptr);
    });
    return fences;
}

std::vector<kafka::acl> entries_of(const fence_list& fences) {
    std::vector<kafka::acl> entries;
    for (const topic_fence& fence : fences) {
        entries.insert(entries.end(), fence.acls.begin(), fence.acls.end());
    }
    return entries;
}

task<result<>> alter_all(kafka::cluster& cluster, std::map<std::string, config_changes> changes) {
    std::erase_if(changes, [](const auto& entry) { return entry.second.empty(); });
    const auto admin = make_topic_admin(cluster);
    for (const auto& [topic, outcome] : co_await admin->alter(std::move(changes))) {
        if (!outcome) {
            co_return fail(outcome.error().within(topic));
        }
    }
    co_return {};
}

task<by_topic<topic_configs>> configs_of(kafka::cluster& cluster, std::vector<std::string> topics) {
    const auto admin = make_topic_admin(cluster);
    co_return co_await admin->describe(std::move(topics));
}

}  // namespace

task<result<by_topic<topic_fence>>> design_fences(kafka::cluster& cluster, fence_choice choice,
                                                  std::map<std::string, bool> ferry_writes) {
    std::erase_if(ferry_writes,
                  [&](const auto& entry) { return cluster.view().topic(entry.first) == nullptr; });
    const result<std::vector<kafka::acl>> acls = co_await changeable_acls(cluster);
    if (!acls && may_pass(acls.error())) {
        co_return fail(acls.error());
    }
    const std::map<std::string, topic_rights> rights = co_await rights_on(cluster, names_in(ferry_writes));
    by_topic<topic_fence> designs;
    for (auto& [topic, configs] : co_await configs_of(cluster, names_in(ferry_writes))) {
        if (!configs && may_pass(configs.error())) {
            co_return fail(configs.error().within(topic));
        }
        if (!configs) {
            configs = fail(error_kind::denied, "{}", reason_for(configs.error(), "DescribeConfigs"));
        } else if (rights.contains(topic) && !rights.at(topic).has(topic_right::alter_configs)) {
            configs = fail(error_kind::denied, "ferry lacks AlterConfigs on the topic");
        }
        designs[topic] = choose_fence({
            .topic = topic,
            .choice = choice,
            .ferry_writes = ferry_writes.at(topic),
            .principal = kafka::principal_of(cluster.settings()),
            .acls = acls ? result<std::span<const kafka::acl>>{*acls} : fail(acls.error()),
            .configs = std::move(configs),
        });
    }
    co_return designs;
}

task<result<>> raise_fences(kafka::cluster& cluster, fence_list fences) {
    if (is_planted(bug::skip_fence)) {
        co_return {};
    }
    CO_TRY(co_await kafka::create_acls(cluster, entries_of(fences)));
    std::map<std::string, config_changes> changes;
    for (const topic_fence& fence : of_kind(cluster, std::move(fences), fence_kind::size)) {
        changes[fence.topic] = size_fence();
    }
    co_return co_await alter_all(cluster, std::move(changes));
}

task<result<>> take_down_fences(kafka::cluster& cluster, fence_list fences) {
    // A cluster that was rebuilt without an authorizer has none of them.
    if (const result<> deleted = co_await kafka::delete_acls(cluster, entries_of(fences));
        !deleted && deleted.error().kind != error_kind::unsupported) {
        co_return deleted;
    }
    const fence_list by_size = of_kind(cluster, std::move(fences), fence_kind::size);
    const by_topic<topic_configs> now = co_await configs_of(cluster, names_of(by_size));
    std::map<std::string, config_changes> changes;
    for (const topic_fence& fence : by_size) {
        CO_TRY(now.at(fence.topic));
        changes[fence.topic] = without_size_fence(fence, *now.at(fence.topic));
    }
    co_return co_await alter_all(cluster, std::move(changes));
}

task<result<fence_list>> find_fallen(kafka::cluster& cluster, fence_list fences) {
    fence_list fallen;
    if (const fence_list by_acl = of_kind(cluster, fences, fence_kind::acl); !by_acl.empty()) {
        const auto listed = co_await kafka::describe_acls(cluster, kafka::acl_resource::topic);
        if (!listed && may_pass(listed.error())) {
            co_return fail(listed.error());
        }
        const auto present =
            listed ? std::set<kafka::acl>{listed->begin(), listed->end()} : std::set<kafka::acl>{};
        std::ranges::copy_if(by_acl, std::back_inserter(fallen), [&](const topic_fence& fence) {
            return !std::ranges::all_of(fence.acls,
                                        [&](const auto& entry) { return present.contains(entry); });
        });
    }
    const fence_list by_size = of_kind(cluster, std::move(fences), fence_kind::size);
    const by_topic<topic_configs> now = co_await configs_of(cluster, names_of(by_size));
    for (const topic_fence& fence : by_size) {
        CO_TRY(now.at(fence.topic));
        if (!has_size_fence(*now.at(fence.topic))) {
            fallen.push_back(fence);
        }
    }
    co_return fallen;
}

std::vector<std::string> names_of(const fence_list& fences) {
    std::vector<std::string> names;
    std::ranges::transform(fences, std::back_inserter(names), &topic_fence::topic);
    return names;
}

}  // namespace ferry::replicator
