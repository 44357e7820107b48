#pragma once

#include "broker/node/node.hpp"

namespace ferry::cli {

// The brokers of one region: one that runs alone, or a cluster in which each has a vote.
class demo_region {
public:
    demo_region(environment& env, std::string name, std::string directory, broker::process_facts facts)
        : env_{env},
          name_{std::move(name)},
          directory_{std::move(directory)},
          facts_{std::move(facts)},
          restarting_{env.loop} {}

    // The first broker listens on `first`, and the others on free ports.
    task<result<>> start(int brokers, address first);
    task<> stop();
    // As kill -9 would.
    result<> kill(int node_id);
    // It returns at once, since the broker may have to wait for others.
    result<> restart(int node_id);

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] std::vector<address> addresses() const;
    [[nodiscard]] std::vector<address> pages() const;
    [[nodiscard]] kafka::registry_access registry() const;

    bool is_cut_off = false;

private:
    struct member {
        broker::node_settings settings;
        std::unique_ptr<broker::node> running;
        bool is_starting = false;
    };

    result<> plan_members(int brokers, const address& first);
    result<member*> find(int node_id);
    task<> start_member(member& starting);
    task<> restart_member(member& starting);

    environment& env_;
    std::string name_;
    std::string directory_;
    broker::process_facts facts_;
    std::vector<member> members_;
    std::optional<error> failure_;
    condition started_{env_.loop};
    task_group restarting_;
};

}  // namespace ferry::cli
