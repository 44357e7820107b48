#pragma once

#include <functional>
#include <optional>

#include "base/async/task_group.hpp"
#include "replicator/status/flow_control.hpp"
#include "tests/simulation/scenario/plan.hpp"
#include "tests/simulation/world/world.hpp"

namespace ferry::simulation {

// A program with a host of its own, which can be killed and started again.
class service {
public:
    service(world& around, std::string name) : machine{.name = std::move(name)}, world_{around} {}
    virtual ~service() { kill(); }

    void start();
    // Destroys the process wherever it is. Nothing that its destructors do reaches the disk.
    void kill();
    void ask_to_stop();
    [[nodiscard]] bool is_up() const { return process_ && !process_->life.empty(); }

    host machine;
    bool is_under_fault = false;  // Nothing else may then start or strike it.

protected:
    // All of the program's state lives in this coroutine's frame.
    virtual task<> main(environment& env) = 0;
    task<> until_asked_to_stop();

private:
    struct process {
        process(world& around, host& where) : thread{around, where} {}

        simulated_thread thread;
        condition signalled{thread.env().loop};
        bool should_stop = false;
        task_group life{thread.env().loop};
    };

    world& world_;
    std::optional<process> process_;
};

// The shipped broker, alone or as a node of its region's cluster.
class broker_service final : public service {
public:
    broker_service(world& around, std::string home, int id, const plan& chosen)
        : service{around, chosen.host_of(home, id)}, region{std::move(home)}, node_id{id}, plan_{chosen} {}

    // With two replicas in sync, a cluster must survive one that loses what it has confirmed.
    [[nodiscard]] bool may_lose_records() const { return node_id == plan_.cluster.nodes - 1; }

    const std::string region;
    const int node_id;

private:
    task<> main(environment& env) override;

    const plan& plan_;
};

// One instance of the shipped replicator, with every flow of the plan.
class ferry_service final : public service {
public:
    template <class T>
    using question = std::function<task<result<T>>(replicator::flow_control&)>;

    ferry_service(world& around, std::string name, const plan& chosen)
        : service{around, std::move(name)}, plan_{chosen} {}

    // What a gRPC call does: the work runs on the instance's loop, and dies with it.
    template <class T>
    task<result<T>> ask(event_loop& caller, std::string flow, question<T> work) {
        const auto reply = std::make_shared<std::optional<result<T>>>();
        CO_TRY_ASSIGN(auto found, find(flow));
        resident_.lock()->calls.spawn(answer(std::move(found), std::move(work), reply));
        while (reply.use_count() > 1) {
            co_await caller.sleep_for(10ms);
        }
        co_return reply->value_or(fail(error_kind::unreachable, "{} has died", machine.name));
    }

    int more_lanes = 0;  // Than the plan has, from its next start.

private:
    using shared_flow = std::shared_ptr<replicator::flow_control>;

    struct resident {
        explicit resident(event_loop& loop) : calls{loop} {}

        std::vector<shared_flow> flows;
        task_group calls;
    };

    template <class T>
    static task<> answer(shared_flow flow, question<T> work,
                         std::shared_ptr<std::optional<result<T>>> reply) {
        *reply = co_await work(*flow);
    }

    task<> main(environment& env) override;
    [[nodiscard]] result<shared_flow> find(const std::string& name) const;

    const plan& plan_;
    std::weak_ptr<resident> resident_;
};

}  // namespace ferry::simulation
