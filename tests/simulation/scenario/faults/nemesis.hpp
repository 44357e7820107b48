#pragma once

#include "tests/simulation/scenario/clients/observer.hpp"

namespace ferry::simulation {

// Brings on the plan's faults, which overlap. Each heals by itself.
class nemesis {
public:
    nemesis(stage& scene, observer& clients)
        : stage_{scene}, net_{scene.around.net}, clients_{clients}, faults_{scene.env().loop} {}

    // Ends when that time is over and every fault has healed.
    task<> run(duration length);

private:
    task<> count(fault_kind kind);
    task<> strike(fault_kind kind);
    task<> strike_service(fault_kind kind);
    task<> end_process(fault_kind kind, service& victim);
    service& victim_of(fault_kind kind);
    task<> restart(service& victim);
    task<> strike_path(fault_kind kind);
    task<> strike_connections(fault_kind kind, mishap what);

    void note(fault_kind kind, std::string victim) { stage_.note_fault(name_of(kind), std::move(victim)); }

    stage& stage_;
    fabric& net_;
    observer& clients_;
    task_group faults_;
};

}  // namespace ferry::simulation
