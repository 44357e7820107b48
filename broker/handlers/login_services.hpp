#pragma once

#include "broker/metadata/configuration.hpp"
#include "broker/server/handler_registry.hpp"

namespace ferry::broker {

namespace wire = kafka::wire;

// What every listener serves, also the one for nodes.
struct login_services {
    event_loop& loop;
    const configuration& configs;

    void add_handlers(handler_registry& handlers);
};

// One for each file of the same name.
void serve_api_versions(handler_registry& handlers);
void serve_sasl_authenticate(handler_registry& handlers, login_services& node);
void serve_sasl_handshake(handler_registry& handlers, login_services& node);

inline void login_services::add_handlers(handler_registry& handlers) {
    serve_api_versions(handlers);
    serve_sasl_authenticate(handlers, *this);
    serve_sasl_handshake(handlers, *this);
}

}  // namespace ferry::broker
