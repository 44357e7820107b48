#include "kafka/wire/sasl_handshake.hpp"

#include "broker/handlers/login_services.hpp"

namespace ferry::broker {
namespace {

wire::sasl_handshake::response handle_sasl_handshake(login_services& /*node*/, request_context& context,
                                                     const wire::sasl_handshake::request& request) {
    session& login = context.login();
    // librdkafka wants version 0 advertised. Tokens would follow it without a request around them.
    if (context.version() == 0 && !login.policy().mechanisms.empty()) {
        context.close_connection("it speaks SASL as before Kafka 1.0. Set it to use SaslHandshake version 1");
        return {};
    }
    const outcome<> chosen = login.choose_mechanism(request.mechanism);
    if (!chosen) {
        context.sender().record(audit_kind::login_failed, chosen.error().message);
    }
    wire::sasl_handshake::response reply{.error_code = code_of(chosen)};
    for (const auto& [name, mechanism] : login.policy().mechanisms) {
        reply.mechanisms.push_back(name);
    }
    return reply;
}

}  // namespace

void serve_sasl_handshake(handler_registry& handlers, login_services& node) {
    handlers.add({.oldest = 0, .newest = 1}, node, handle_sasl_handshake);
}

}  // namespace ferry::broker
