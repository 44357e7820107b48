#include "tests/simulation/scenario/plan.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>
#include <fmt/ranges.h>

#include "tests/simulation/world/dice.hpp"

namespace ferry::simulation {
namespace {

// In the order of their enums.
constexpr std::array topology_names{"standby", "active-active", "chain", "fan-out", "mesh", "alone"};
constexpr std::array episode_names{"planned", "cancelled", "contested", "forced"};
constexpr std::array trait_names{"compacted", "append-time",   "odd-timestamps",  "acls",      "membership",
                                 "rewinds",   "writing-group", "one-topic-scope", "stragglers"};
constexpr std::array upheaval_names{"none",           "source-recreated", "source-truncated",
                                    "source-rebuilt", "target-recreated", "target-truncated",
                                    "target-rebuilt"};
constexpr std::array fault_names{
    "kill",        "restart",   "freeze",         "power-cut",    "lost-pages",
    "full-disk",   "damage",    "lost-marker",    "partition",    "one-way-partition",
    "slow-link",   "reset",     "lost-reply",     "torn-request", "late-request",
    "clock-jump",  "retention", "copy-retention", "refusal",      "reverted-fence",
    "more-lanes",  "split",     "clog",           "lost-logs",    "election",
    "reassignment"};

void choose_story(plan& chosen, dice& chance) {
    constexpr std::array kinds{episode::planned, episode::cancelled, episode::contested, episode::forced,
                               episode::forced};
    if (chance.one_in(8)) {
        return;
    }
    if (!chosen.is_replicated() && chance.one_in(4)) {
        chosen.change = static_cast<upheaval>(chance.between(1, upheaval_names.size() - 1));
        return;
    }
    for (int left = chance.between(1, 2); left > 0; --left) {
        chosen.episodes.push_back(chance.one_of(kinds));
    }
    chosen.ends_at_home = !chance.one_in(4);
}

bool allows(const plan& chosen, trait wanted) {
    switch (wanted) {
        case trait::compacted: return chosen.change == upheaval::none;
        // Each side would stamp the other's records anew, so ferry halts.
        case trait::append_time: return chosen.shape != topology::active_active || !chosen.keeps_names;
        case trait::writing_group:
        case trait::one_topic_scope: return !chosen.episodes.empty();
        case trait::stragglers: return !chosen.episodes.empty() && chosen.keeps_names;
        default: return true;
    }
}

bool allows(const plan& chosen, fault_kind wanted) {
    const bool keeps_its_files = chosen.change == upheaval::none && !chosen.has(trait::compacted);
    const bool has_flows = chosen.shape != topology::alone;
    if (wanted >= fault_kind::split) {
        return chosen.is_replicated();
    }
    switch (wanted) {
        case fault_kind::damage: return !chosen.has(trait::compacted) && !chosen.is_replicated();
        case fault_kind::lost_marker: return chosen.is_one_way() && !chosen.is_replicated();
        case fault_kind::refusal: return chosen.is_one_way() && has_flows;
        case fault_kind::retention: return chosen.is_one_way() && keeps_its_files;
        case fault_kind::copy_retention:
            return chosen.is_one_way() && has_flows && keeps_its_files && chosen.shape != topology::chain;
        case fault_kind::reverted_fence: return !chosen.episodes.empty();
        // A cut can reopen another lane's transaction. Ferry then halts until an operator has aborted it.
        case fault_kind::more_lanes: return has_flows && chosen.change != upheaval::target_truncated;
        default: return true;
    }
}

void choose_traits(plan& chosen, dice& chance) {
    for (std::size_t number = 0; number < trait_names.size(); ++number) {
        if (const auto each = static_cast<trait>(number); chance.one_in(4) && allows(chosen, each)) {
            chosen.traits.push_back(each);
        }
    }
}

// A few kinds in each run dig deeper than all kinds in every run.
void choose_faults(plan& chosen, dice& chance) {
    for (std::size_t number = 0; number < fault_names.size(); ++number) {
        const auto kind = static_cast<fault_kind>(number);
        // With these a run cannot judge lag or fences, so most do without.
        const bool blinds = kind == fault_kind::clock_jump || kind == fault_kind::reverted_fence;
        if (chance.one_in(blinds ? 6 : 3) && allows(chosen, kind)) {
            chosen.faults.push_back(kind);
        }
    }
    if (chosen.faults.empty()) {
        chosen.faults = {fault_kind::power_cut, fault_kind::lost_reply, fault_kind::kill};
    }
    chosen.fault_time = 15s + 10s * std::ssize(chosen.episodes);
}

topology choose_shape(dice& chance) {
    constexpr std::array others{topology::active_active, topology::active_active, topology::active_active,
                                topology::chain,         topology::chain,         topology::fan_out,
                                topology::mesh};
    return chance.one_in(3) ? chance.one_of(others) : topology::standby;
}

cluster_shape choose_cluster(dice& chance) {
    constexpr std::array<cluster_shape, 6> shapes{{{3, 3}, {3, 3}, {3, 3}, {5, 5}, {5, 3}, {5, 5, 2}}};
    cluster_shape chosen = chance.one_of(shapes);
    chosen.syncs = chance.one_in(2);
    return chosen;
}

plan choose_plan(std::uint64_t seed, bool is_replicated) {
    constexpr std::array<duration, 3> commit_intervals{20ms, 100ms, 500ms};
    constexpr std::array<duration, 3> request_timeouts{2s, 5s, 30s};
    constexpr std::array segment_sizes{4096, 65536};

    dice chance{seed};
    plan chosen{.seed = seed,
                .shape = choose_shape(chance),
                .keeps_names = chance.one_in(2),
                .partitions = chance.between(1, 3),
                .lanes = chance.between(1, 2),
                .instances = chance.between(1, 2),
                .commit_interval = chance.one_of(commit_intervals),
                .request_timeout = chance.one_of(request_timeouts),
                .wan_delay = chance.between(1ms, 40ms),
                .segment_bytes = chance.one_of(segment_sizes)};
    if (is_replicated) {
        chosen.cluster = choose_cluster(chance);
        if (chosen.regions().size() > 2 || !chance.one_in(8)) {
            chosen.shape = topology::alone;
            chosen.instances = 0;
        }
    }
    if (chosen.shape == topology::standby) {
        choose_story(chosen, chance);
    } else if (chosen.shape == topology::mesh) {
        chosen.keeps_names = false;
    }
    choose_traits(chosen, chance);
    choose_faults(chosen, chance);
    return chosen;
}

}  // namespace

plan plan_for(std::uint64_t seed) {
    return choose_plan(seed, false);
}

plan cluster_plan_for(std::uint64_t seed) {
    return choose_plan(seed, true);
}

std::string plan::host_of(const std::string& region, int node) const {
    return is_replicated() ? region + std::to_string(node) : region;
}

std::vector<address> plan::bootstrap(const std::string& region) const {
    std::vector<address> brokers;
    for (int node = cluster.controllers_only; node < cluster.nodes; ++node) {
        brokers.push_back({host_of(region, node), broker_port});
    }
    return brokers;
}

bool plan::has(fault_kind fault) const {
    return std::ranges::count(faults, fault) > 0;
}

bool plan::has(trait wanted) const {
    return std::ranges::count(traits, wanted) > 0;
}

bool plan::has(episode wanted) const {
    return std::ranges::count(episodes, wanted) > 0;
}

bool plan::is_one_way() const {
    return episodes.empty() && writing_regions().size() == 1;
}

std::vector<std::string> plan::writing_regions() const {
    if (shape == topology::active_active || shape == topology::mesh) {
        return regions();
    }
    return {"east"};
}

std::vector<std::string> plan::regions() const {
    if (shape == topology::alone) {
        return {"east"};
    }
    if (shape == topology::standby || shape == topology::active_active) {
        return {"east", "west"};
    }
    return {"east", "west", "north"};
}

std::vector<flow_plan> plan::flows() const {
    switch (shape) {
        case topology::alone: return {};
        case topology::standby: return {{"east", "west"}};
        case topology::active_active: return {{"east", "west"}, {"west", "east"}};
        case topology::chain: return {{"east", "west"}, {"west", "north"}};
        case topology::fan_out: return {{"east", "west"}, {"east", "north"}};
        case topology::mesh:
            return {{"east", "west"},  {"east", "north"}, {"west", "east"},
                    {"west", "north"}, {"north", "east"}, {"north", "west"}};
    }
    std::unreachable();
}

std::string plan::copy_name(const std::string& from, const std::string& topic) const {
    return keeps_names ? topic : from + '.' + topic;
}

std::string plan::configuration(int more_lanes) const {
    const char* login =
        has(trait::acls) ? ", sasl: {mechanism: plain, username: ferry, password: ferry}" : "";
    const char* rack = is_replicated() && seed % 2 == 0 ? ", rack: rack2" : "";
    std::string text = "clusters:\n";
    for (const std::string& region : regions()) {
        std::vector<std::string> brokers;
        std::ranges::transform(bootstrap(region), std::back_inserter(brokers), &address::text);
        text += fmt::format("  {}: {{bootstrap: '{}', connect_timeout: 2s, request_timeout: {}ms{}{}}}\n",
                            region, fmt::join(brokers, ","), to_millis(request_timeout), login, rack);
    }
    text += "flows:\n";
    for (const flow_plan& flow : flows()) {
        text += fmt::format(
            "- {{from: {}, to: {}, topics: ['.*{}'], naming: {}, lanes: {}, commit_interval: {}ms, "
            "fence_hold: {}ms, delivery: {}, writing_groups: [{}]}}\n",
            flow.from, flow.to, topic_name, keeps_names ? "same" : "prefix", lanes + more_lanes,
            to_millis(commit_interval), to_millis(fence_hold),
            flaw == weakness::at_least_once ? "at-least-once" : "exactly-once",
            has(trait::writing_group) ? group_name : "");
    }
    return text;
}

std::string plan::summary() const {
    std::string text = fmt::format("{}, naming {}, partitions {}, lanes {}, instances {}",
                                   topology_names.at(std::to_underlying(shape)),
                                   keeps_names ? "same" : "prefix", partitions, lanes, instances);
    if (is_replicated()) {
        text += fmt::format(", nodes {}, voters {}, controllers only {}{}", cluster.nodes, cluster.voters,
                            cluster.controllers_only, cluster.syncs ? "" : ", no syncs");
    }
    for (const trait each : traits) {
        text += fmt::format(", {}", trait_names.at(std::to_underlying(each)));
    }
    for (const episode each : episodes) {
        text += fmt::format(", {}", episode_names.at(std::to_underlying(each)));
    }
    return change == upheaval::none ? text : fmt::format("{}, {}", text, name_of(change));
}

std::string_view name_of(upheaval change) {
    return upheaval_names.at(std::to_underlying(change));
}

std::string_view name_of(fault_kind fault) {
    return fault_names.at(std::to_underlying(fault));
}

}  // namespace ferry::simulation
