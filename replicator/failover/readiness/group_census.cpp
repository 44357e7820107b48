#include "replicator/failover/readiness/group_census.hpp"

#include <algorithm>

#include "base/slices.hpp"
#include "replicator/groups/sync_rules.hpp"

namespace ferry::replicator {
namespace {

// Fills in all that it can, and gives the last failure.
task<result<>> read_offsets(kafka::cluster& cluster, group_census& census, bool stable_only) {
    result<> outcome;

    for (const auto& slice : slices_of(names_in(census), kafka::groups_per_call_max)) {
        for (auto& [name, offsets] : co_await kafka::fetch_group_offsets(cluster, slice, stable_only)) {
            if (offsets) {
                census.at(name).offsets = *std::move(offsets);
            } else if (kafka::code_of(offsets.error()) != kafka::error_code::group_id_not_found) {
                outcome = fail(
                    offsets.error().within(fmt::format("the offsets of {} on {}", name, cluster.alias())));
            }
        }
    }
    co_return outcome;
}

constexpr const char* offsets_topic = "__consumer_offsets";

// By partition of the groups' topic, the epoch in which a broker says that it leads it itself.
task<std::map<std::int32_t, std::int32_t>> coordinators_at_work(kafka::cluster& cluster) {
    kafka::wire::metadata::request request{.allow_auto_topic_creation = false};
    request.topics->push_back({.name = offsets_topic});
    std::map<std::int32_t, std::int32_t> epochs;
    for (const auto& [node, place] : std::map{cluster.view().brokers}) {
        const auto reply = co_await cluster.ask_node(node, request);
        if (!reply || reply->topics.empty()) {
            continue;
        }
        for (const auto& partition : reply->topics.front().partitions) {
            if (partition.leader_id == node) {
                epochs[partition.partition_index] = partition.leader_epoch;
            }
        }
    }
    co_return epochs;
}

// Each broker lists only the groups that it coordinates. One whose partition has no leader, or moves
// meanwhile, is left out without an error. That can be told only if ferry may describe the topic.
task<kafka::group_listing> list_every_group(kafka::cluster& cluster) {
    const kafka::topic_view* topic = cluster.view().topic(offsets_topic);
    if (topic == nullptr) {
        co_return co_await kafka::list_consumer_groups(cluster);
    }
    const std::size_t partitions = topic->partitions.size();
    const auto before = co_await coordinators_at_work(cluster);
    kafka::group_listing listing = co_await kafka::list_consumer_groups(cluster);
    if (!listing.gap && (before.size() < partitions || before != co_await coordinators_at_work(cluster))) {
        listing.gap =
            kafka::to_error(kafka::error_code::coordinator_not_available,
                            fmt::format("a partition of {} has no leader, or is changing it", offsets_topic));
    }
    co_return listing;
}

group_census choose_groups(const kafka::group_listing& listing, const group_selector& selector,
                           bool selected) {
    group_census census;
    for (const auto& [name, listed] : listing.groups) {
        if (selector.selects(name) == selected) {
            census[name] = {listed};
        }
    }
    return census;
}

}  // namespace

task<result<group_census>> take_census(kafka::cluster& cluster, const flow_settings& flow, bool stable_only) {
    if (!flow.sync_groups) {
        co_return group_census{};
    }
    const group_selector selector{flow};
    const kafka::group_listing listing = co_await list_every_group(cluster);
    group_census census = choose_groups(listing, selector, true);
    if (listing.gap && !kafka::is_withheld(*listing.gap)) {
        co_return fail(listing.gap->within(fmt::format("the groups on {}", cluster.alias())));
    }
    for (const std::string& name : listing.gap ? selector.named() : std::vector<std::string>{}) {
        census[name];
    }
    CO_TRY(co_await read_offsets(cluster, census, stable_only));
    co_return census;
}

task<group_census> count_unselected(kafka::cluster& cluster, const flow_settings& flow) {
    // What `exclude_groups` names is left out on purpose.
    flow_settings everything = flow;
    everything.groups = {".*"};
    group_census census =
        choose_groups(co_await kafka::list_consumer_groups(cluster), group_selector{everything}, true);
    const group_selector selector{flow};
    std::erase_if(census,
                  [&](const auto& entry) { return flow.sync_groups && selector.selects(entry.first); });
    std::ignore = co_await read_offsets(cluster, census, false);
    co_return census;
}

std::set<std::string> topics_with_offsets(const failover_context& context, const scoped_topics& topics) {
    std::set<std::string> names;
    for (const scoped_topic& topic : topics) {
        names.insert(topic.name);
        if (topic.is_reversible() && topic.local != topic.copy) {
            names.insert(returning_name(context.flow, topic.local));
        }
    }
    return names;
}

group_census readers_of(group_census census, const std::set<std::string>& topics) {
    std::erase_if(census, [&](const auto& entry) {
        return std::ranges::none_of(entry.second.offsets,
                                    [&](const auto& offset) { return topics.contains(offset.first.topic); });
    });
    return census;
}

}  // namespace ferry::replicator
