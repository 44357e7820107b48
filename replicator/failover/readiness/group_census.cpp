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
    const kafka::group_listing listing = co_await kafka::list_consumer_groups(cluster);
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
