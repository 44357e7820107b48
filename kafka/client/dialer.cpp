#include "kafka/client/dialer.hpp"

#include <fmt/format.h>

#include "base/async/combinators.hpp"
#include "base/async/cross_thread.hpp"
#include "kafka/security/sasl.hpp"
#include "kafka/security/tls.hpp"
#include "kafka/wire/metadata.hpp"
#include "kafka/wire/sasl_authenticate.hpp"
#include "kafka/wire/sasl_handshake.hpp"

namespace ferry::kafka {
namespace {

constexpr duration session_lifetime_max = 24h;

task<result<std::unique_ptr<stream>>> open_socket(environment& env, const cluster_settings& settings,
                                                  const address& to) {
    CO_TRY_ASSIGN(auto socket, co_await env.net.connect(to));
    if (!settings.tls) {
        co_return socket;
    }
    CO_TRY_ASSIGN(const auto tls, co_await run_blocking(env.loop, [files = *settings.tls] {
                      return tls_client::create(files);
                  }));
    co_return co_await tls->secure(std::move(socket), to.host);
}

// Gives the time for which the broker accepts these credentials, or zero if that has no end.
task<result<duration>> authenticate(connection& link, const sasl_settings& sasl, random_source& random) {
    const std::string mechanism{name_of(sasl.mechanism)};
    CO_TRY_ASSIGN(const auto offer,
                  co_await link.send(wire::sasl_handshake::request{.mechanism = mechanism}));
    if (offer.error_code == error_code::illegal_sasl_state) {
        co_return fail(error_kind::denied,
                       "this listener does not use SASL. Remove `sasl`, or use another port");
    }
    if (offer.error_code != error_code::none) {
        co_return fail(error_kind::denied,
                       "the broker refuses SASL {} and offers [{}]. Change sasl.mechanism", mechanism,
                       fmt::join(offer.mechanisms, ", "));
    }

    const auto exchange = begin_sasl(sasl, random);
    std::chrono::milliseconds lifetime{};
    for (std::optional<std::string> message = exchange->first_message(); message;) {
        const wire::sasl_authenticate::request request{.auth_bytes = shared_bytes::copy_of(*message)};
        CO_TRY_ASSIGN(const auto reply, co_await link.send(request));
        if (reply.error_code != error_code::none) {
            co_return fail(error_kind::denied, "{}. Check sasl.username and sasl.password",
                           to_error(reply.error_code, reply.error_message.value_or("")).message);
        }
        lifetime =
            std::chrono::milliseconds{std::min(reply.session_lifetime_ms, to_millis(session_lifetime_max))};
        CO_TRY_ASSIGN(message, exchange->answer(as_text(reply.auth_bytes.view())));
    }
    co_return std::max(lifetime, 0ms);
}

// A broker hangs up on a client that lacks TLS or SASL, without saying why.
error with_hint(error failure, bool applies, std::string_view hint) {
    if (applies && failure.kind != error_kind::timed_out) {
        failure.message += fmt::format(". {}", hint);
    }
    return failure;
}

task<result<session>> shake_hands(environment& env, const cluster_settings& settings, const address& to) {
    auto socket = co_await open_socket(env, settings, to);
    if (!socket) {
        co_return fail(socket.error().within(to.text()));
    }
    session opened{.link = std::make_shared<connection>(env.loop, std::move(*socket), to.text(),
                                                        settings.client_id, settings.request_timeout)};
    if (const result<> agreed = co_await opened.link->negotiate_versions(); !agreed) {
        co_return fail(
            with_hint(agreed.error(), !settings.tls, "If this is a Kafka port, it may need `tls`"));
    }
    if (settings.sasl) {
        const instant began = env.loop.now();
        CO_TRY_ASSIGN(const duration lifetime,
                      co_await authenticate(*opened.link, *settings.sasl, env.random));
        if (lifetime > duration::zero()) {
            opened.renew_at = began + lifetime * 3 / 4;
        }
    }
    // An address can pass to another cluster. Nothing is read from or written to a stranger.
    const auto identity = co_await opened.link->send(wire::metadata::request{});
    if (!identity) {
        co_return fail(with_hint(identity.error(), !settings.sasl, "The listener may need `sasl`"));
    }
    opened.cluster_id = identity->cluster_id;
    co_return opened;
}

}  // namespace

task<result<session>> dial(environment& env, const cluster_settings& settings, address to) {
    const instant deadline = env.loop.now() + settings.connect_timeout;
    auto outcome = co_await with_deadline(env.loop, deadline, shake_hands(env, settings, to));
    if (!outcome) {
        co_return fail(error_kind::timed_out, "{}: no connection after {:.0f} s", to.text(),
                       to_seconds(settings.connect_timeout));
    }
    co_return std::move(*outcome);
}

}  // namespace ferry::kafka
