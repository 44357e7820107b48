#pragma once

#include "base/async/event_loop.hpp"
#include "broker/security/access/authorizer.hpp"
#include "broker/security/listener_policy.hpp"

namespace ferry::broker {

// Who one connection's client is, and until when. With SASL it must log in first, and again before its
// session ends (KIP-368).
class session {
public:
    struct progress {
        std::string reply;
        duration lifetime{};  // Once it has logged in. Zero if the session has no end.
    };

    session(event_loop& loop, const listener_policy& policy, const address& peer);

    // The subject of the client's certificate is its name, unless it logs in with SASL too.
    void tls_accepted(const std::optional<std::string>& subject);
    // SaslHandshake and SaslAuthenticate. A refusal's message is for the audit log.
    outcome<> choose_mechanism(const std::string& name);
    task<outcome<progress>> authenticate(std::string message);

    // Whether a request of that API may be handled, and if not, why the connection must close.
    [[nodiscard]] result<> admits(std::int16_t api_key, instant arrived) const;
    [[nodiscard]] bool is_authenticated(instant at) const { return stage_ == stage::open && at < ends_; }
    // Nothing unless the client is in the middle of TLS's or SASL's handshake, or has yet to begin it.
    [[nodiscard]] std::optional<instant> authenticating_since() const;
    // The connection ends after the reply.
    [[nodiscard]] bool has_failed() const { return stage_ == stage::failed; }

    [[nodiscard]] const identity& who() const { return who_; }
    [[nodiscard]] const listener_policy& policy() const { return policy_; }

private:
    enum class stage : std::uint8_t { securing, choosing, proving, open, failed };

    std::unexpected<refusal> give_up(error_code code, std::string reason);
    outcome<duration> log_in(const sasl_login& login);

    event_loop& loop_;
    const listener_policy& policy_;
    identity who_;
    stage stage_ = stage::securing;
    instant began_;
    instant ends_ = instant::max();
    std::string mechanism_;
    bool has_logged_in_ = false;
    std::unique_ptr<sasl_dialogue> dialogue_;
};

}  // namespace ferry::broker
