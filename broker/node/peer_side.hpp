#pragma once

#include "broker/cluster/broker_sessions.hpp"
#include "broker/handlers/login_services.hpp"
#include "broker/node/node_settings.hpp"
#include "broker/server/server.hpp"

namespace ferry::broker {

// What a node has for the other nodes, whether or not it is a broker: their listener, and the metadata
// quorum.
class peer_side {
public:
    static result<std::unique_ptr<listener>> listen(network& net, const node_settings& settings);

    peer_side(environment& env, const node_settings& settings, std::unique_ptr<listener> entrance,
              space_guard& space, config_map configs);

    // Ends when the metadata is current.
    task<result<>> start();
    // Ends all that it does for other nodes, which may use what is about to be destroyed.
    void close();

    peer_post& post() { return post_; }
    quorum_controller& quorum() { return quorum_; }
    handler_registry& handlers() { return handlers_; }

private:
    environment& env_;
    std::unique_ptr<listener> entrance_;
    listener_security wanted_;
    peer_post post_;
    quorum_controller quorum_;
    std::optional<broker_sessions> sessions_;
    // Its own, so that no client's password or certificate counts here.
    node_security security_;
    login_services logins_;
    handler_registry handlers_;
    prometheus::Registry unpublished_metrics_;
    std::optional<server> server_;
};

}  // namespace ferry::broker
