#pragma once

#include "tests/simulation/scenario/observer.hpp"

namespace ferry::simulation {

// Brings on the plan's faults, which overlap. Each heals by itself.
class nemesis {
public:
    nemesis(stage& scene, observer& clients)
        : stage_{scene}, net_{scene.around.net}, clients_{clients}, faults_{scene.env().loop} {}

    // Ends when the plan's time is over and every fault has healed.
    task<> run();

private:
    task<> strike(fault_kind kind);
    task<> strike_service(fault_kind kind);
    task<> end_process(fault_kind kind, service& victim);
    task<> cut_power(service& victim);
    task<> strike_path(fault_kind kind);
    task<> strike_connections(fault_kind kind, mishap what);
    task<> delete_records();

    void note(fault_kind kind, std::string victim);
    // Mostly short, and sometimes past the session and request time-outs.
    suspension outage();

    stage& stage_;
    fabric& net_;
    observer& clients_;
    task_group faults_;
};

}  // namespace ferry::simulation
