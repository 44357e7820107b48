#include "kafka/client/authentication.hpp"

#include <fmt/format.h>

#include "base/async/cross_thread.hpp"
#include "base/log.hpp"
#include "kafka/wire/sasl_authenticate.hpp"
#include "kafka/wire/sasl_handshake.hpp"

namespace ferry::kafka {
namespace {

constexpr duration session_lifetime_max = 24h;
// Kafka refuses a second re-authentication within a second.
constexpr duration renewal_pause_min = 1100ms;
constexpr int sasl_rounds_max = 16;
const call_options past_the_hold{.passes_hold = true};

struct sasl_session {
    instant began;
    duration lifetime{};  // Zero if it has no end.
};

task<result<>> agree_on_mechanism(connection& link, std::string_view mechanism) {
    const wire::sasl_handshake::request request{.mechanism = std::string{mechanism}};
    CO_TRY_ASSIGN(const auto offer, co_await link.send(request, past_the_hold));
    if (offer.error_code == error_code::illegal_sasl_state) {
        co_return fail(error_kind::denied,
                       "this listener does not use SASL. Remove `sasl`, or use another port");
    }
    if (offer.error_code != error_code::none) {
        co_return fail(error_kind::denied,
                       "the broker refuses SASL {} and offers [{}]. Change sasl.mechanism", mechanism,
                       fmt::join(offer.mechanisms, ", "));
    }
    co_return {};
}

task<result<sasl_session>> exchange_messages(event_loop& loop, connection& link, login& account,
                                             std::shared_ptr<sasl_exchange> exchange) {
    CO_TRY(co_await agree_on_mechanism(link, account.mechanism_name()));
    sasl_session granted{.began = loop.now()};
    std::optional<std::string> message = exchange->first_message();
    for (int round = 0; message; ++round) {
        if (round == sasl_rounds_max) {
            co_return fail(error_kind::malformed, "SASL has not ended after {} messages", sasl_rounds_max);
        }
        const wire::sasl_authenticate::request request{.auth_bytes = shared_bytes::copy_of(*message)};
        CO_TRY_ASSIGN(const auto reply, co_await link.send(request, past_the_hold));
        if (reply.error_code != error_code::none) {
            const error refusal = to_error(reply.error_code, reply.error_message.value_or(""));
            co_return fail(account.note_refusal(exchange->without_secrets(refusal.message)));
        }
        granted.lifetime = std::chrono::milliseconds{
            std::clamp<std::int64_t>(reply.session_lifetime_ms, 0, to_millis(session_lifetime_max))};
        CO_TRY_ASSIGN(message, co_await run_blocking(loop, [exchange, challenge = reply.auth_bytes] {
                          return exchange->answer(as_text(challenge.view()));
                      }));
    }
    co_return granted;
}

task<result<>> keep_authenticated(event_loop& loop, connection& link, std::shared_ptr<login> account,
                                  address broker, sasl_session current) {
    // Early, since the broker may take a while to reach the requests that are ahead in the pipeline.
    instant next_try = current.began + current.lifetime / 2;
    while (current.lifetime > duration::zero()) {
        co_await loop.sleep_until(std::max(next_try, loop.now() + renewal_pause_min));
        if (!link.is_open()) {
            break;
        }
        // Requests go on while the credentials are fetched, and for as long as the old session lasts.
        auto exchange = co_await account->begin(broker.host);
        if (!exchange && loop.now() < current.began + current.lifetime) {
            log::debug("{}: cannot renew the session yet: {}", broker.text(), exchange.error().message);
            continue;
        }
        CO_TRY(exchange);
        link.hold_requests();
        CO_TRY_ASSIGN(current, co_await exchange_messages(loop, link, *account, *std::move(exchange)));
        link.release_requests();
        next_try = current.began + current.lifetime / 2;
    }
    co_return {};
}

}  // namespace

task<result<>> authenticate(event_loop& loop, connection& link, std::shared_ptr<login> account,
                            address broker) {
    CO_TRY_ASSIGN(auto exchange, co_await account->begin(broker.host));
    CO_TRY_ASSIGN(const sasl_session granted,
                  co_await exchange_messages(loop, link, *account, std::move(exchange)));
    link.attend(keep_authenticated(loop, link, std::move(account), std::move(broker), granted));
    co_return {};
}

}  // namespace ferry::kafka
