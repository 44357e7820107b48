#include "tests/simulation/scenario/faults/nemesis.hpp"

#include "tests/simulation/scenario/faults/admin_faults.hpp"
#include "tests/simulation/scenario/faults/cluster_faults.hpp"
#include "tests/simulation/scenario/faults/disk_faults.hpp"

namespace ferry::simulation {

task<> nemesis::run(duration length) {
    event_loop& loop = stage_.env().loop;
    const instant end = loop.now() + length;
    while (loop.now() < end) {
        const std::int64_t quiet_since = faults_.empty() ? stage_.now() : 0;
        co_await stage_.pause(200ms, 2500ms);
        if (quiet_since > 0) {
            stage_.note({.kind = event_kind::calm, .began = quiet_since});
        }
        faults_.spawn(count(stage_.chance().one_of(stage_.script.faults)));
    }
    co_await faults_.join();
    const std::int64_t healed = stage_.now();
    co_await stage_.pause(200ms, 200ms);
    stage_.note({.kind = event_kind::calm, .began = healed});
}

task<> nemesis::count(fault_kind kind) {
    using enum fault_kind;
    constexpr std::array partings{freeze, full_disk, partition, one_way_partition, slow_link, split, clog};
    const auto parts = static_cast<int>(std::ranges::count(partings, kind));
    ++stage_.faults_under_way;
    stage_.partings_under_way += parts;
    co_await strike(kind);
    --stage_.faults_under_way;
    stage_.partings_under_way -= parts;
    if (parts > 0) {
        stage_.last_parting_ended = stage_.now();
    }
}

task<> nemesis::strike(fault_kind kind) {
    switch (kind) {
        case fault_kind::kill:
        case fault_kind::restart:
        case fault_kind::freeze:
        case fault_kind::power_cut:
        case fault_kind::lost_pages:
        case fault_kind::damage:
        case fault_kind::lost_marker:
        case fault_kind::more_lanes:
        case fault_kind::full_disk:
        case fault_kind::lost_logs:
        case fault_kind::clock_jump: return strike_service(kind);
        case fault_kind::partition:
        case fault_kind::one_way_partition:
        case fault_kind::slow_link: return strike_path(kind);
        case fault_kind::reset: return strike_connections(kind, mishap::none);
        case fault_kind::lost_reply: return strike_connections(kind, mishap::lost_reply);
        case fault_kind::torn_request: return strike_connections(kind, mishap::torn_request);
        case fault_kind::late_request: return strike_connections(kind, mishap::late_request);
        case fault_kind::retention: return delete_source_records(stage_, clients_);
        case fault_kind::copy_retention: return delete_copied_records(stage_, clients_);
        case fault_kind::refusal: return refuse_records(stage_, clients_);
        case fault_kind::reverted_fence: return revert_fences(stage_, clients_);
        case fault_kind::split: return split_cluster(stage_);
        case fault_kind::clog: return clog_links(stage_);
        case fault_kind::election: return elect_preferred_leaders(stage_, clients_);
        case fault_kind::reassignment: return reassign_a_partition(stage_, clients_);
    }
    std::unreachable();
}

task<> nemesis::strike_service(fault_kind kind) {
    dice& chance = stage_.chance();
    service& victim = victim_of(kind);
    if (victim.is_under_fault || !victim.is_up()) {
        co_return;
    }
    victim.is_under_fault = true;
    host& machine = victim.machine;
    note(kind, machine.name);
    if (kind == fault_kind::freeze) {
        machine.is_frozen = true;
    } else if (kind == fault_kind::full_disk) {
        machine.disk.leave_free(chance.below(2 * kib));
    } else if (kind == fault_kind::clock_jump) {
        machine.clock_error = chance.between(-60s, 60s);
    } else {
        co_await end_process(kind, victim);
    }
    co_await stage_.outage();
    machine.is_frozen = false;
    machine.disk.make_room();
    machine.clock_error = {};
    victim.is_under_fault = false;
}

service& nemesis::victim_of(fault_kind kind) {
    dice& chance = stage_.chance();
    switch (kind) {
        case fault_kind::power_cut:
        case fault_kind::lost_pages:
        case fault_kind::lost_logs: {
            broker_service& any = chance.one_of(stage_.brokers);
            const bool takes_records = kind == fault_kind::lost_logs || !stage_.script.cluster.syncs;
            return takes_records ? stage_.broker_in(any.region) : any;
        }
        case fault_kind::full_disk:
        case fault_kind::damage: return chance.one_of(stage_.brokers);
        case fault_kind::lost_marker: return stage_.broker_in("west");
        case fault_kind::more_lanes: return chance.one_of(stage_.instances);
        default:
            return stage_.instances.empty() || chance.one_in(3)
                       ? static_cast<service&>(chance.one_of(stage_.brokers))
                       : chance.one_of(stage_.instances);
    }
}

task<> nemesis::end_process(fault_kind kind, service& victim) {
    switch (kind) {
        case fault_kind::power_cut: co_return co_await cut_power(stage_, victim);
        case fault_kind::lost_pages: co_return co_await lose_pages(stage_, victim);
        case fault_kind::damage: co_return co_await damage_a_batch(stage_, victim);
        case fault_kind::lost_marker: co_return co_await lose_a_marker(stage_, victim);
        case fault_kind::lost_logs: co_return lose_logs(victim);
        case fault_kind::restart: co_return co_await restart(victim);
        case fault_kind::more_lanes:
            for (ferry_service& instance : stage_.instances) {
                instance.more_lanes = std::min(instance.more_lanes + 1, 2);
            }
            co_return co_await restart(victim);
        default: co_return victim.kill();
    }
}

task<> nemesis::restart(service& victim) {
    victim.ask_to_stop();
    while (victim.is_up()) {
        co_await stage_.pause(10ms, 50ms);
    }
    victim.kill();
}

task<> nemesis::strike_path(fault_kind kind) {
    dice& chance = stage_.chance();
    const std::vector<std::string> clients = stage_.client_hosts();
    std::string from = chance.one_of(clients);
    std::string to = chance.one_of(stage_.brokers).machine.name;
    if (chance.one_in(2)) {
        std::swap(from, to);
    }
    note(kind, from + '>' + to);
    if (kind == fault_kind::slow_link) {
        const duration more = chance.between(50ms, 600ms);
        net_.between(from, to).delay += more;
        co_await stage_.outage();
        net_.between(from, to).delay -= more;
        co_await stage_.pause(more * 2, more * 2);  // For the bytes that are still on their way.
        co_return;
    }
    net_.block(from, to);
    if (kind == fault_kind::partition) {
        net_.block(to, from);
    }
    co_await stage_.outage();
    net_.unblock(from, to);
    if (kind == fault_kind::partition) {
        net_.unblock(to, from);
    }
}

task<> nemesis::strike_connections(fault_kind kind, mishap what) {
    const std::vector<std::string> clients = stage_.client_hosts();
    const std::string& victim = stage_.chance().one_of(clients);
    if (what == mishap::none) {
        if (net_.reset_connections(victim) > 0) {
            note(kind, victim);
        }
        co_return;
    }
    const int before = net_.mishaps();
    const int is_late = what == mishap::late_request ? 1 : 0;
    stage_.late_requests_under_way += is_late;
    net_.arm(victim, what);
    co_await stage_.pause(1s, 1s);
    net_.disarm(what);
    if (net_.mishaps() > before) {
        note(kind, victim);
    }
    if (what == mishap::late_request) {
        co_await stage_.pause(fabric::lateness_max, fabric::lateness_max);
    }
    stage_.late_requests_under_way -= is_late;
}

}  // namespace ferry::simulation
