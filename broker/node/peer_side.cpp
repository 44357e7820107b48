#include "broker/node/peer_side.hpp"

#include "broker/handlers/peer_handlers.hpp"
#include "broker/node/open_listeners.hpp"

namespace ferry::broker {
namespace {

address address_for_peers(const node_settings& settings, const listener& entrance) {
    const peer_settings& cluster = settings.cluster;
    if (const auto own = cluster.voters.find(settings.node_id); own != cluster.voters.end()) {
        return own->second;
    }
    return cluster.advertise.value_or(
        address{cluster.listen.value_or(address{}).host, entrance.local().port});
}

listener_security demands_on_peers(const peer_settings& cluster) {
    listener_security wanted;
    if (cluster.tls) {
        wanted.tls = {*cluster.tls, kafka::client_certificates::required};
    }
    if (cluster.sasl) {
        wanted.mechanisms = {"PLAIN"};
    }
    return wanted;
}

security_settings known_peers(const peer_settings& cluster) {
    security_settings known;
    if (cluster.sasl) {
        known.users[cluster.sasl->username] = cluster.sasl->password;
    }
    if (!cluster.principals.empty()) {
        known.acls = {.super_users = cluster.principals};
    }
    return known;
}

}  // namespace

result<std::unique_ptr<listener>> peer_side::listen(network& net, const node_settings& settings) {
    const peer_settings& cluster = settings.cluster;
    return listen_for(net, cluster.listen ? *cluster.listen : cluster.voters.at(settings.node_id),
                      "--cluster-listen");
}

peer_side::peer_side(environment& env, const node_settings& settings, std::unique_ptr<listener> entrance,
                     space_guard& space, config_map configs)
    : env_{env},
      entrance_{std::move(entrance)},
      wanted_{demands_on_peers(settings.cluster)},
      post_{env, settings.node_id, address_for_peers(settings, *entrance_), settings.cluster},
      quorum_{env, post_, space, settings.data, std::move(configs)},
      security_{env, quorum_.image(), quorum_.configs(), known_peers(settings.cluster), true},
      logins_{env.loop, quorum_.configs()} {}

task<result<>> peer_side::start() {
    CO_TRY(co_await quorum_.start());
    sessions_.emplace(env_.loop, post_, quorum_);
    logins_.add_handlers(handlers_);
    serve_peers(handlers_, post_);
    result<listener_policy> policy = security_.policy_for("CLUSTER", wanted_);
    if (!policy) {
        co_return fail(policy.error().within("cluster"));
    }
    policy->has_quotas = false;
    server_.emplace(env_.loop, handlers_, security_, server_limits{}, unpublished_metrics_);
    server_->serve(std::move(entrance_), *std::move(policy));
    co_await quorum_.catch_up();
    co_return {};
}

void peer_side::close() {
    server_.reset();
    post_.close();
}

}  // namespace ferry::broker
