#include "cli/demo/demo_region.hpp"

#include "base/log.hpp"

namespace ferry::cli {

// Every port is settled first: the voters must know each other's, and a restart must find its own again.
result<> demo_region::plan_members(int brokers, const address& first) {
    std::vector<std::unique_ptr<listener>> held;
    const auto claim = [&](const address& wanted) -> result<address> {
        TRY_ASSIGN(auto door, env_.net.listen(wanted));
        return held.emplace_back(std::move(door))->local();
    };
    const address any{first.host, 0};
    std::map<std::int32_t, address> voters;
    members_.resize(brokers);
    for (int id = 0; id < brokers; ++id) {
        broker::node_settings& settings = members_[id].settings;
        settings.node_id = id;
        settings.data = brokers == 1 ? directory_ : fmt::format("{}/{}", directory_, id);
        TRY_ASSIGN(settings.listen, claim(id == 0 ? first : any));
        TRY_ASSIGN(settings.http, claim(any));
        settings.registry = broker::registry::settings{};
        TRY_ASSIGN(settings.registry->listen, claim(any));
        if (brokers > 1) {
            TRY_ASSIGN(voters[id], claim(any));
        }
    }
    for (member& each : members_) {
        each.settings.cluster.voters = voters;
    }
    return {};
}

task<result<>> demo_region::start(int brokers, address first) {
    CO_TRY(plan_members(brokers, first));
    task_group starting{env_.loop};
    for (member& each : members_) {
        each.is_starting = true;
        starting.spawn(start_member(each));
    }
    // One that has failed would leave the others waiting for a majority.
    while (!failure_ && std::ranges::any_of(members_, &member::is_starting)) {
        co_await started_.wait();
    }
    co_return failure_ ? fail(*failure_) : result<>{};
}

task<> demo_region::start_member(member& starting) {
    auto started = co_await broker::node::start(env_, starting.settings, facts_);
    if (started) {
        starting.running = *std::move(started);
    } else {
        failure_ = started.error();
    }
    starting.is_starting = false;
    started_.notify_all();
}

task<> demo_region::stop() {
    restarting_.cancel();
    task_group stopping{env_.loop};
    for (const member& each : members_) {
        if (each.running) {
            stopping.spawn(each.running->stop());
        }
    }
    co_await stopping.join();
}

kafka::registry_access demo_region::registry() const {
    kafka::registry_access access;
    for (const member& each : members_) {
        access.urls.push_back("http://" + each.settings.registry->listen.text());
    }
    return access;
}

result<demo_region::member*> demo_region::find(int node_id) {
    if (node_id < 0 || node_id >= std::ssize(members_)) {
        return fail(error_kind::not_found, "The brokers of {} are numbered 0 to {}.", name_,
                    members_.size() - 1);
    }
    if (members_[node_id].is_starting) {
        return fail(error_kind::refused, "Broker {} of {} is still starting. It needs most of the others.",
                    node_id, name_);
    }
    return &members_[node_id];
}

result<> demo_region::kill(int node_id) {
    TRY_ASSIGN(member* const found, find(node_id));
    found->running.reset();
    return {};
}

result<> demo_region::restart(int node_id) {
    TRY_ASSIGN(member* const found, find(node_id));
    if (!found->running) {
        found->is_starting = true;
        restarting_.spawn(restart_member(*found));
    }
    return {};
}

task<> demo_region::restart_member(member& starting) {
    co_await start_member(starting);
    if (const std::optional<error> failure = std::exchange(failure_, std::nullopt)) {
        log::error("broker {} of {} does not start: {}", starting.settings.node_id, name_, failure->message);
    }
}

std::vector<address> demo_region::addresses() const {
    std::vector<address> all;
    std::ranges::transform(members_, std::back_inserter(all),
                           [](const member& each) { return each.settings.listen.value(); });
    return all;
}

std::vector<address> demo_region::pages() const {
    std::vector<address> all;
    std::ranges::transform(members_, std::back_inserter(all),
                           [](const member& each) { return each.settings.http.value(); });
    return all;
}

}  // namespace ferry::cli
