#include "tests/simulation/scenario/services.hpp"

#include "base/async/combinators.hpp"
#include "base/invariant.hpp"
#include "base/log.hpp"
#include "broker/node/node.hpp"
#include "replicator/config/loader.hpp"
#include "replicator/flow/flow.hpp"

namespace ferry::simulation {
namespace {

result<replicator::replicator_settings> settings_of(const plan& chosen, int more_lanes) {
    TRY_ASSIGN(const auto file, config::document::parse("ferry.yaml", chosen.configuration(more_lanes), {}));
    return replicator::read_settings(*file);
}

void join_cluster(broker::node_settings& settings, const plan& chosen, const broker_service& node) {
    settings.node_id = node.node_id;
    for (int voter = 0; voter < chosen.cluster.voters; ++voter) {
        settings.cluster.voters[voter] = {chosen.host_of(node.region, voter), peer_port};
    }
    settings.cluster.listen = address{node.machine.name, peer_port};
    settings.cluster.controller_only = node.node_id < chosen.cluster.controllers_only;
    if (chosen.has(trait::acls)) {
        settings.cluster.sasl = {.username = "node", .password = "node"};
    }
    settings.configs.insert({{"broker.rack", fmt::format("rack{}", node.node_id)},
                             {"metadata.log.max.record.bytes.between.snapshots", "2048"},
                             {"min.insync.replicas", "2"},
                             {"replica.lag.time.max.ms", "3000"}});
}

// Each password is its user's name.
void require_logins(broker::node_settings& settings) {
    settings.listeners = {{.name = "CLIENTS",
                           .listen = *std::exchange(settings.listen, std::nullopt),
                           .security = {.mechanisms = {"PLAIN"}}}};
    settings.security.users = {{"ferry", "ferry"}, {"admin", "admin"}, {"app", "app"}};
    settings.security.acls = {.super_users = {"User:ferry", "User:admin"}};
}

}  // namespace

void service::start() {
    kill();
    process_.emplace(world_, machine);
    process_->life.spawn(main(process_->thread.env()));
}

void service::kill() {
    machine.disk.die_after(0);
    process_.reset();
    machine.disk.revive();
}

void service::ask_to_stop() {
    process_->should_stop = true;
    process_->signalled.notify_all();
}

task<> service::until_asked_to_stop() {
    while (!process_->should_stop) {
        co_await process_->signalled.wait();
    }
}

task<> broker_service::main(environment& env) {
    broker::node_settings settings{
        .data = "/data",
        .listen = address{machine.name, broker_port},
        .configs = {
            {"auto.create.topics.enable", "false"},
            {"log.cleaner.backoff.ms", "1000"},
            {"log.retention.ms", "-1"},
            {"log.segment.bytes", std::to_string(plan_.segment_bytes)},
            {"log.sync.acks.all", plan_.flaw == weakness::no_sync || !plan_.cluster.syncs ? "false" : "true"},
            {"offsets.topic.num.partitions", "2"},
            {"offsets.topic.segment.bytes", "16384"},
            {"transaction.state.log.num.partitions", "2"},
            {"transaction.state.log.segment.bytes", "16384"}}};
    if (plan_.has(trait::acls)) {
        require_logins(settings);
    }
    if (plan_.is_replicated()) {
        join_cluster(settings, plan_, *this);
    }
    const auto node = co_await broker::node::start(env, settings);
    if (!node) {
        log::error("{} does not start: {}", machine.name, node.error().message);
        co_return;
    }
    co_await until_asked_to_stop();
    co_await (*node)->stop();
}

task<> ferry_service::main(environment& env) {
    constexpr duration stop_time = 4s;
    const auto settings = settings_of(plan_, more_lanes);
    INVARIANT(settings, settings.error().message.c_str());
    const auto running = std::make_shared<resident>(env.loop);
    resident_ = running;
    for (const replicator::flow_settings& flow : settings->flows) {
        running->flows.push_back(replicator::start_flow(env, flow, machine.name));
    }
    co_await until_asked_to_stop();
    std::vector<task<>> stopping;
    for (const shared_flow& flow : running->flows) {
        stopping.push_back(flow->stop(env.loop.now() + stop_time));
    }
    co_await when_all(env.loop, std::move(stopping));
}

result<ferry_service::shared_flow> ferry_service::find(const std::string& name) const {
    const std::shared_ptr<resident> running = resident_.lock();
    if (!running || !machine.runs()) {
        return fail(error_kind::unreachable, "{} does not answer", machine.name);
    }
    for (const shared_flow& flow : running->flows) {
        for (const shared_flow& each : {flow, flow->reverse()}) {
            if (each && each->name() == name) {
                return each;
            }
        }
    }
    return fail(error_kind::not_found, "{} has no flow {}", machine.name, name);
}

}  // namespace ferry::simulation
