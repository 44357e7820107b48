#include "tests/simulation/scenario/plan.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "tests/simulation/world/dice.hpp"

namespace ferry::simulation {
namespace {

// In the order of their enums.
constexpr std::array topology_names{"standby", "active-active", "chain", "fan-out"};
constexpr std::array episode_names{"planned", "cancelled", "forced"};
constexpr std::array fault_names{"kill",         "restart",           "freeze",     "power-cut", "full-disk",
                                 "partition",    "one-way-partition", "slow-link",  "reset",     "lost-reply",
                                 "torn-request", "late-request",      "clock-jump", "retention"};

void choose_episodes(plan& chosen, dice& chance) {
    constexpr std::array kinds{episode::planned, episode::planned, episode::cancelled, episode::forced,
                               episode::forced};
    for (int left = chance.between(1, 2); left > 0; --left) {
        chosen.episodes.push_back(chance.one_of(kinds));
    }
    chosen.ends_at_home = !chance.one_in(4);
}

// A few kinds in each run dig deeper than all kinds in every run.
void choose_faults(plan& chosen, dice& chance) {
    const bool may_delete = chosen.shape == topology::chain || chosen.shape == topology::fan_out;
    for (std::size_t number = 0; number < fault_names.size(); ++number) {
        const auto kind = static_cast<fault_kind>(number);
        // Lag and fences are judged by the clock, so most runs keep it true.
        const int rarity = kind == fault_kind::clock_jump ? 6 : 2;
        if (chance.one_in(rarity) && (kind != fault_kind::retention || may_delete)) {
            chosen.faults.push_back(kind);
        }
    }
    if (chosen.flaw != weakness::none || chosen.faults.empty()) {
        chosen.faults = {fault_kind::power_cut, fault_kind::lost_reply, fault_kind::kill};
    }
    chosen.fault_time = 15s + 10s * std::ssize(chosen.episodes);
}

}  // namespace

plan plan_for(std::uint64_t seed, weakness flaw) {
    constexpr std::array shapes{topology::standby,       topology::standby, topology::standby,
                                topology::active_active, topology::chain,   topology::fan_out};
    constexpr std::array<duration, 3> commit_intervals{20ms, 100ms, 500ms};
    constexpr std::array<duration, 3> request_timeouts{2s, 5s, 30s};
    constexpr std::array segment_sizes{4096, 65536};

    dice chance{seed};
    plan chosen{.seed = seed,
                .shape = chance.one_of(shapes),
                .keeps_names = chance.one_in(2),
                .partitions = chance.between(1, 3),
                .lanes = chance.between(1, 2),
                .instances = chance.between(1, 2),
                .commit_interval = chance.one_of(commit_intervals),
                .request_timeout = chance.one_of(request_timeouts),
                .wan_delay = chance.between(1ms, 40ms),
                .segment_bytes = chance.one_of(segment_sizes),
                .flaw = flaw};
    if (flaw != weakness::none) {
        chosen.shape = topology::standby;
    } else if (chosen.shape == topology::standby) {
        choose_episodes(chosen, chance);
    }
    choose_faults(chosen, chance);
    return chosen;
}

bool plan::has(fault_kind fault) const {
    return std::ranges::count(faults, fault) > 0;
}

std::vector<std::string> plan::regions() const {
    if (shape == topology::chain || shape == topology::fan_out) {
        return {"east", "west", "north"};
    }
    return {"east", "west"};
}

std::vector<flow_plan> plan::flows() const {
    switch (shape) {
        case topology::standby: return {{"east", "west"}};
        case topology::active_active: return {{"east", "west"}, {"west", "east"}};
        case topology::chain: return {{"east", "west"}, {"west", "north"}};
        case topology::fan_out: return {{"east", "west"}, {"east", "north"}};
    }
    std::unreachable();
}

std::string plan::copy_name(const std::string& from, const std::string& topic) const {
    return keeps_names ? topic : from + '.' + topic;
}

std::string plan::configuration() const {
    std::string text = "clusters:\n";
    for (const std::string& region : regions()) {
        text += fmt::format("  {0}: {{bootstrap: '{0}:{1}', connect_timeout: 2s, request_timeout: {2}ms}}\n",
                            region, broker_port, to_millis(request_timeout));
    }
    text += "flows:\n";
    for (const flow_plan& flow : flows()) {
        text += fmt::format(
            "- {{from: {}, to: {}, topics: ['.*{}'], naming: {}, lanes: {}, commit_interval: {}ms, "
            "fence_hold: {}ms, delivery: {}}}\n",
            flow.from, flow.to, topic_name, keeps_names ? "same" : "prefix", lanes,
            to_millis(commit_interval), to_millis(fence_hold),
            flaw == weakness::at_least_once ? "at-least-once" : "exactly-once");
    }
    return text;
}

std::string plan::summary() const {
    std::string text = fmt::format("{}, naming {}, partitions {}, lanes {}, instances {}",
                                   topology_names.at(std::to_underlying(shape)),
                                   keeps_names ? "same" : "prefix", partitions, lanes, instances);
    for (const episode each : episodes) {
        text += fmt::format(", {}", episode_names.at(std::to_underlying(each)));
    }
    return text;
}

std::string_view name_of(fault_kind fault) {
    return fault_names.at(std::to_underlying(fault));
}

}  // namespace ferry::simulation
