#include "tests/simulation/scenario/nemesis.hpp"

namespace ferry::simulation {

task<> nemesis::run() {
    event_loop& loop = stage_.env().loop;
    const instant end = loop.now() + stage_.script.fault_time;
    while (loop.now() < end) {
        const std::int64_t quiet_since = faults_.empty() ? stage_.now() : 0;
        co_await stage_.pause(200ms, 2500ms);
        if (quiet_since > 0) {
            stage_.note({.kind = event_kind::calm, .began = quiet_since});
        }
        faults_.spawn(strike(stage_.chance().one_of(stage_.script.faults)));
    }
    co_await faults_.join();
}

task<> nemesis::strike(fault_kind kind) {
    switch (kind) {
        case fault_kind::kill:
        case fault_kind::restart:
        case fault_kind::freeze:
        case fault_kind::power_cut:
        case fault_kind::full_disk:
        case fault_kind::clock_jump: return strike_service(kind);
        case fault_kind::partition:
        case fault_kind::one_way_partition:
        case fault_kind::slow_link: return strike_path(kind);
        case fault_kind::reset: return strike_connections(kind, mishap::none);
        case fault_kind::lost_reply: return strike_connections(kind, mishap::lost_reply);
        case fault_kind::torn_request: return strike_connections(kind, mishap::torn_request);
        case fault_kind::late_request: return strike_connections(kind, mishap::late_request);
        case fault_kind::retention: return delete_records();
    }
    std::unreachable();
}

task<> nemesis::strike_service(fault_kind kind) {
    dice& chance = stage_.chance();
    const bool needs_disk = kind == fault_kind::power_cut || kind == fault_kind::full_disk;
    service& victim = needs_disk || chance.one_in(3) ? static_cast<service&>(chance.one_of(stage_.brokers))
                                                     : chance.one_of(stage_.instances);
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
    co_await outage();
    machine.is_frozen = false;
    machine.disk.make_room();
    machine.clock_error = {};
    victim.is_under_fault = false;
}

task<> nemesis::end_process(fault_kind kind, service& victim) {
    if (kind == fault_kind::power_cut) {
        co_await cut_power(victim);
    } else if (kind == fault_kind::restart) {
        victim.ask_to_stop();
        while (victim.is_up()) {
            co_await stage_.pause(10ms, 50ms);
        }
    }
    victim.kill();
}

// In the midst of one of the next few changes to the disk, if there are any.
task<> nemesis::cut_power(service& victim) {
    test::memory_disk& disk = victim.machine.disk;
    disk.die_after(stage_.chance().between(0, 10));
    for (int looks = 20; looks > 0 && !disk.dead(); --looks) {
        co_await stage_.pause(10ms, 50ms);
    }
    victim.kill();
    disk.cut_power(&stage_.chance());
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
        co_await outage();
        net_.between(from, to).delay -= more;
        co_await stage_.pause(more * 2, more * 2);  // For the bytes that are still on their way.
        co_return;
    }
    net_.block(from, to);
    if (kind == fault_kind::partition) {
        net_.block(to, from);
    }
    co_await outage();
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
    net_.arm(victim, what);
    co_await stage_.pause(1s, 1s);
    net_.disarm(what);
    if (net_.mishaps() > before) {
        note(kind, victim);
    }
    if (what == mishap::late_request) {
        co_await stage_.pause(fabric::lateness_max, fabric::lateness_max);
    }
}

// What retention does when it overtakes the mirror.
task<> nemesis::delete_records() {
    const kafka::topic_partition which{topic_name, stage_.chance().between(0, stage_.script.partitions - 1)};
    const std::int64_t end = co_await clients_.end_of("east", which);
    // Before the request, since it may take effect without an answer.
    stage_.note({.kind = event_kind::deleted, .log = log_name("east", which), .end = end});
    note(fault_kind::retention, "east");
    co_await kafka::delete_records_before(clients_.cluster("east"), {{which, end}});
}

void nemesis::note(fault_kind kind, std::string victim) {
    stage_.note({.kind = event_kind::fault, .client = std::move(victim), .what = std::string{name_of(kind)}});
}

suspension nemesis::outage() {
    return stage_.chance().one_in(5) ? stage_.pause(5s, 12s) : stage_.pause(50ms, 2s);
}

}  // namespace ferry::simulation
