#include "replicator/check/rights_check.hpp"

#include "base/text/some_of.hpp"
#include "kafka/client/acl_queries.hpp"
#include "kafka/client/group_queries.hpp"
#include "kafka/wire/describe_cluster.hpp"
#include "kafka/wire/describe_groups.hpp"
#include "replicator/acls/acl_changes.hpp"
#include "replicator/check/needed_rights.hpp"
#include "replicator/check/probes.hpp"
#include "replicator/groups/sync_rules.hpp"

namespace ferry::replicator {
namespace {

// Each costs a round trip.
constexpr std::size_t groups_probed_max = 500;

// By the name to try, what the report calls it. A group that ferry may not describe is not listed, so each
// pattern is also tried with a name that it would cover.
using group_probes = std::map<std::string, std::string>;

task<group_probes> groups_to_probe(const flow_settings& flow, kafka::cluster& source) {
    group_probes probes;
    for (const auto& [name, is_prefix] : ranges_of(flow.groups)) {
        probes[is_prefix ? name + "ferry-check" : name] = is_prefix ? name + "*" : name;
    }
    const group_selector selector{flow};
    const kafka::group_listing listing = co_await kafka::list_consumer_groups(source);
    for (const auto& [name, group] : listing.groups) {
        if (selector.selects(name) && probes.size() < groups_probed_max) {
            probes[name] = name;
        }
    }
    co_return probes;
}

// Any broker checks the right before it finds that it is not the coordinator.
task<std::vector<std::string>> groups_without_describe(kafka::cluster& cluster, const group_probes& probes) {
    kafka::wire::describe_groups::request request;
    for (const auto& [name, shown] : probes) {
        request.groups.push_back(name);
    }
    std::vector<std::string> denied;
    if (const auto reply = co_await cluster.ask_any(std::move(request))) {
        for (const auto& group : reply->groups) {
            if (group.error_code == kafka::error_code::group_authorization_failed &&
                probes.contains(group.group_id)) {
                denied.push_back(probes.at(group.group_id));
            }
        }
    }
    co_return denied;
}

task<std::vector<std::string>> groups_without_read(kafka::cluster& cluster, const group_probes& probes) {
    std::vector<std::string> denied;
    for (const auto& [name, shown] : probes) {
        const result<> probed = co_await probe_group(cluster, name);
        if (!probed && probed.error().kind != error_kind::denied) {
            break;
        }
        if (!probed) {
            denied.push_back(shown);
        }
    }
    co_return denied;
}

task<> check_group_rights(const flow_settings& flow, kafka::cluster& source, kafka::cluster& target,
                          std::vector<finding>& findings) {
    const auto note = [&](const std::vector<std::string>& groups, std::string_view right,
                          const std::string& alias) {
        if (!groups.empty()) {
            findings.push_back(
                {verdict::warning,
                 fmt::format("groups {}: ferry lacks {} on {}, so their offsets are not synced",
                             some_of(groups, 20), right, alias)});
        }
    };
    const group_probes probes = co_await groups_to_probe(flow, source);
    note(co_await groups_without_describe(source, probes), "Describe", source.alias());
    note(co_await groups_without_read(target, probes), "Read", target.alias());
}

task<result<>> probe_acl_sync(kafka::cluster& cluster, bool changes) {
    if (const auto listed = co_await kafka::describe_acls(cluster, kafka::acl_resource::cluster); !listed) {
        co_return fail(
            explain_acl_failure(listed.error(), cluster, changes ? "Describe and Alter" : "Describe"));
    }
    const auto reply = co_await cluster.ask_any(
        kafka::wire::describe_cluster::request{.include_cluster_authorized_operations = true});
    const int alter = 1 << std::to_underlying(kafka::acl_operation::alter);
    if (changes && reply && reply->cluster_authorized_operations > 0 &&
        (reply->cluster_authorized_operations & alter) == 0) {
        co_return fail(error_kind::denied, "ferry lacks Alter on the cluster {}", cluster.alias());
    }
    co_return {};
}

}  // namespace

task<std::vector<finding>> check_sync_rights(const flow_settings& flow, kafka::cluster& source,
                                             kafka::cluster& target) {
    std::vector<finding> findings;
    if (flow.sync_groups) {
        co_await check_group_rights(flow, source, target, findings);
    }
    if (!flow.sync_acls) {
        co_return findings;
    }
    for (kafka::cluster* const cluster : {&source, &target}) {
        if (const result<> able = co_await probe_acl_sync(*cluster, cluster == &target); !able) {
            findings.push_back(
                {verdict::problem, fmt::format("ACLs are not synced: {}", able.error().message)});
        }
    }
    co_return findings;
}

}  // namespace ferry::replicator
