#include "kafka/wire/sasl_authenticate.hpp"

#include "broker/handlers/login_services.hpp"

namespace ferry::broker {
namespace {

task<wire::sasl_authenticate::response> handle_sasl_authenticate(
    login_services& node, request_context& context, const wire::sasl_authenticate::request& request) {
    const outcome<session::progress> made =
        co_await context.login().authenticate(std::string{as_text(request.auth_bytes.view())});
    if (made) {
        co_return {.auth_bytes = shared_bytes::copy_of(made->reply),
                   .session_lifetime_ms = to_millis(made->lifetime)};
    }
    context.sender().record(audit_kind::login_failed, made.error().message);
    // It slows guessing down. The reason stays with the broker, since it would help a guesser too.
    co_await node.loop.sleep_for(
        std::chrono::milliseconds{node.configs.number("connection.failed.authentication.delay.ms")});
    co_return {
        .error_code = made.error().code,
        .error_message =
            "Authentication failed: the credentials were not accepted. The broker's audit log says why."};
}

}  // namespace

void serve_sasl_authenticate(handler_registry& handlers, login_services& node) {
    handlers.add({.oldest = 0, .newest = 2, .cancel_on_disconnect = true}, node, handle_sasl_authenticate);
}

}  // namespace ferry::broker
