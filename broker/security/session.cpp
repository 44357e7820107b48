#include "broker/security/session.hpp"

#include <algorithm>

#include "kafka/wire/api_versions.hpp"
#include "kafka/wire/sasl_authenticate.hpp"
#include "kafka/wire/sasl_handshake.hpp"

namespace ferry::broker {

session::session(event_loop& loop, const listener_policy& policy, const address& peer)
    : loop_{loop}, policy_{policy}, who_{.host = acl_host_of(peer.host)}, began_{loop.now()} {
    if (!policy.tls) {
        tls_accepted(std::nullopt);
    }
}

void session::tls_accepted(const std::optional<std::string>& subject) {
    stage_ = policy_.mechanisms.empty() ? stage::open : stage::choosing;
    if (subject) {
        who_.principal = std::string{user_prefix} + *subject;
    }
}

outcome<> session::choose_mechanism(const std::string& name) {
    if (policy_.mechanisms.empty()) {
        return refuse(error_code::illegal_sasl_state, "this listener has no SASL");
    }
    const auto found = policy_.mechanisms.find(name);
    if (found == policy_.mechanisms.end()) {
        return give_up(error_code::unsupported_sasl_mechanism,
                       fmt::format("this listener does not offer {:.32}", name));
    }
    if (has_logged_in_ && name != mechanism_) {
        return give_up(error_code::illegal_sasl_state,
                       fmt::format("the session began with {}, and cannot go on with {}", mechanism_, name));
    }
    if (has_logged_in_) {
        began_ = loop_.now();
    }
    mechanism_ = name;
    dialogue_ = found->second->begin();
    stage_ = stage::proving;
    return {};
}

task<outcome<session::progress>> session::authenticate(std::string message) {
    if (stage_ != stage::proving) {
        co_return refuse(error_code::illegal_sasl_state, "no SaslHandshake came first");
    }
    result<sasl_step> step = co_await dialogue_->answer(std::move(message));
    if (!step) {
        co_return give_up(error_code::sasl_authentication_failed,
                          fmt::format("{}: {}", mechanism_, step.error().message));
    }
    progress made{std::move(step->reply)};
    if (step->login) {
        CO_TRY_ASSIGN(made.lifetime, log_in(*step->login));
    }
    co_return made;
}

outcome<duration> session::log_in(const sasl_login& login) {
    std::string principal = std::string{user_prefix} + login.user;
    if (has_logged_in_ && principal != who_.principal) {
        return give_up(error_code::sasl_authentication_failed,
                       fmt::format("{}: the session cannot go on as {}", mechanism_, principal));
    }
    std::optional<duration> lifetime = policy_.session_lifetime;
    if (login.expires) {
        const duration left = std::max<duration>(*login.expires - loop_.wall_now(), 1ms);
        lifetime = std::min(left, lifetime.value_or(left));
    }
    who_.principal = std::move(principal);
    ends_ = lifetime ? loop_.now() + *lifetime : instant::max();
    has_logged_in_ = true;
    stage_ = stage::open;
    dialogue_.reset();
    return lifetime.value_or(duration{});
}

result<> session::admits(std::int16_t api_key, instant arrived) const {
    namespace wire = kafka::wire;
    const bool is_handshake = api_key == wire::sasl_handshake::definition.key;
    switch (stage_) {
        case stage::choosing:
            if (is_handshake || api_key == wire::api_versions::definition.key) {
                return {};
            }
            return fail(error_kind::denied,
                        "it sent a request without logging in, and this listener needs SASL");
        case stage::proving:
            if (api_key == wire::sasl_authenticate::definition.key) {
                return {};
            }
            return fail(error_kind::denied, "it sent another request in the middle of logging in");
        case stage::open:
            if (is_handshake || arrived < ends_) {
                return {};
            }
            return fail(error_kind::denied, "its session has ended, and it did not log in again");
        case stage::securing:
        case stage::failed: return fail(error_kind::denied, "it has not logged in");
    }
    std::unreachable();
}

std::optional<instant> session::authenticating_since() const {
    return stage_ == stage::open ? std::nullopt : std::optional{began_};
}

std::unexpected<refusal> session::give_up(error_code code, std::string reason) {
    stage_ = stage::failed;
    return std::unexpected(refusal{code, std::move(reason)});
}

}  // namespace ferry::broker
