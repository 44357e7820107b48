#include "broker/security/oauth/bearer.hpp"

#include <strings.h>

#include "broker/security/sasl/gs2_header.hpp"

namespace ferry::broker {
namespace {

// Extensions, which Kafka's clients may send beside the token, are ignored.
result<std::string> bearer_token_in(std::string_view pairs) {
    constexpr std::string_view key = "\1auth=";
    constexpr std::string_view scheme = "Bearer ";
    const std::size_t start = pairs.find(key);
    const std::string_view rest = start == std::string_view::npos ? "" : pairs.substr(start + key.size());
    const std::string value{rest.substr(0, rest.find('\1'))};
    if (strncasecmp(value.c_str(), scheme.data(), scheme.size()) != 0) {
        return fail(error_kind::malformed, "the message has no bearer token");
    }
    return value.substr(scheme.size());
}

class bearer_dialogue final : public sasl_dialogue {
public:
    bearer_dialogue(event_loop& loop, key_source& keys, const token_rules& rules)
        : loop_{loop}, keys_{keys}, rules_{rules} {}

    // The RFC has a refusal sent as a challenge first. Kafka's clients do with the error code alone.
    task<result<sasl_step>> answer(std::string message) override {
        std::string_view rest = message;
        CO_TRY_ASSIGN(const gs2_header header, take_gs2_header(rest));
        CO_TRY_ASSIGN(const std::string token, bearer_token_in(rest));
        result<sasl_login> login = verify_token(token, keys_.keys(), rules_, loop_.wall_now());
        if (!login && login.error().kind == error_kind::not_found) {
            co_await keys_.refresh();
            login = verify_token(token, keys_.keys(), rules_, loop_.wall_now());
        }
        CO_TRY(login);
        if (!header.acting_for.empty() && header.acting_for != login->user) {
            co_return fail(error_kind::denied, "{} asks to act for another user", login->user);
        }
        co_return sasl_step{.login = *std::move(login)};
    }

private:
    event_loop& loop_;
    key_source& keys_;
    const token_rules& rules_;
};

class bearer_mechanism final : public sasl_mechanism {
public:
    bearer_mechanism(environment& env, oauth_settings settings)
        : loop_{env.loop}, rules_{std::move(settings.rules)}, keys_{env, std::move(settings.keys)} {}

    std::unique_ptr<sasl_dialogue> begin() override {
        return std::make_unique<bearer_dialogue>(loop_, keys_, rules_);
    }

private:
    event_loop& loop_;
    token_rules rules_;
    key_source keys_;
};

}  // namespace

std::unique_ptr<sasl_mechanism> make_oauth_bearer(environment& env, oauth_settings settings) {
    return std::make_unique<bearer_mechanism>(env, std::move(settings));
}

}  // namespace ferry::broker
