#include "kafka/client/dialer.hpp"

#include "base/async/combinators.hpp"
#include "base/async/cross_thread.hpp"
#include "kafka/client/authentication.hpp"
#include "kafka/security/tls.hpp"
#include "kafka/wire/metadata.hpp"

namespace ferry::kafka {

dialer::dialer(environment& env, const cluster_settings& settings)
    : env_{env},
      settings_{settings},
      login_{settings.sasl ? std::make_shared<login>(env, *settings.sasl) : nullptr} {}

task<result<session>> dialer::dial(address to) {
    // Apart from the broker's time, so that a silent identity provider is not taken for a silent broker.
    if (login_) {
        CO_TRY(co_await login_->prepare());
    }
    const instant deadline = env_.loop.now() + settings_.connect_timeout;
    auto outcome = co_await with_deadline(env_.loop, deadline, shake_hands(to));
    if (!outcome) {
        co_return fail(error_kind::timed_out, "{}: no connection after {:.0f} s", to.text(),
                       to_seconds(settings_.connect_timeout));
    }
    has_answered_ = has_answered_ || outcome->has_value();
    co_return std::move(*outcome);
}

task<result<std::unique_ptr<stream>>> dialer::open_socket(const address& to) {
    CO_TRY_ASSIGN(auto socket, co_await env_.net.connect(to));
    if (!settings_.tls) {
        co_return socket;
    }
    CO_TRY_ASSIGN(const auto tls, co_await run_blocking(env_.loop, [files = *settings_.tls] {
                      return tls_client::create(files);
                  }));
    auto secured = co_await tls->secure(std::move(socket), to.host);
    if (!secured && secured.error().kind == error_kind::unreachable && has_answered_) {
        // What follows the cause is a guess about the settings.
        std::string& message = secured.error().message;
        message = message.substr(0, message.find(". "));
    }
    co_return secured;
}

task<result<session>> dialer::shake_hands(const address& to) {
    auto socket = co_await open_socket(to);
    if (!socket) {
        co_return fail(socket.error().within(to.text()));
    }
    session opened{.link = std::make_shared<connection>(env_.loop, std::move(*socket), to.text(),
                                                        settings_.client_id, settings_.request_timeout)};
    if (const result<> agreed = co_await opened.link->negotiate_versions(); !agreed) {
        co_return fail(
            with_hint(agreed.error(), !settings_.tls, "If this is a Kafka port, it may need `tls`"));
    }
    if (login_) {
        CO_TRY(co_await authenticate(env_.loop, *opened.link, login_, to));
    }
    // An address can pass to another cluster. Nothing is read from or written to a stranger.
    const auto identity = co_await opened.link->send(wire::metadata::request{});
    if (!identity) {
        co_return fail(with_hint(identity.error(), !login_, "The listener may need `sasl`"));
    }
    opened.cluster_id = identity->cluster_id;
    co_return opened;
}

// A broker hangs up on a client that lacks TLS or SASL, without saying why. So does one that is going down.
error dialer::with_hint(error failure, bool applies, std::string_view hint) const {
    if (applies && !has_answered_ && failure.kind != error_kind::timed_out) {
        failure.message += fmt::format(". {}", hint);
    }
    return failure;
}

}  // namespace ferry::kafka
