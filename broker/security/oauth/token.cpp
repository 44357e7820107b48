#include "broker/security/oauth/token.hpp"

#include <algorithm>

#include "base/text/base64.hpp"
#include "base/text/quantities.hpp"
#include "broker/security/oauth/json_object.hpp"

namespace ferry::broker {
namespace {

std::optional<wall_time> time_claim(const nlohmann::json& claims, const std::string& name) {
    constexpr double seconds_max = 7e9;  // Later moments would overflow in nanoseconds.
    const auto found = claims.find(name);
    if (found == claims.end() || !found->is_number()) {
        return std::nullopt;
    }
    return wall_time_from_millis(std::llround(std::clamp(found->get<double>(), 0.0, seconds_max) * 1000));
}

bool is_for_audience(const nlohmann::json& claims, const std::vector<std::string>& ours) {
    const auto is_ours = [&](const nlohmann::json& name) {
        return name.is_string() && std::ranges::count(ours, name.get<std::string>()) > 0;
    };
    const nlohmann::json named = claims.value("aud", nlohmann::json{});
    return named.is_array() ? std::any_of(named.begin(), named.end(), is_ours) : is_ours(named);
}

result<sasl_login> check_claims(const nlohmann::json& claims, const token_rules& rules, wall_time now) {
    const std::string subject = text_field(claims, rules.subject_claim);
    if (subject.empty()) {
        return fail(error_kind::denied, "the token has no claim `{}`", rules.subject_claim);
    }
    if (const std::string issuer = text_field(claims, "iss"); issuer != rules.issuer) {
        return fail(error_kind::denied, "the token of {} is from the issuer '{}'", subject, issuer);
    }
    if (!is_for_audience(claims, rules.audiences)) {
        return fail(error_kind::denied, "the token of {} is for another audience", subject);
    }
    const auto skew = std::chrono::floor<std::chrono::milliseconds>(rules.clock_skew);
    const std::optional<wall_time> expires = time_claim(claims, "exp");
    if (!expires) {
        return fail(error_kind::denied, "the token of {} never expires", subject);
    }
    if (*expires + skew <= now) {
        return fail(error_kind::denied, "the token of {} expired at {}", subject, time_text(*expires));
    }
    if (claims.contains("nbf") && time_claim(claims, "nbf").value_or(wall_time::max()) - skew > now) {
        return fail(error_kind::denied, "the token of {} is not valid yet", subject);
    }
    return sasl_login{subject, *expires + skew};
}

}  // namespace

result<sasl_login> verify_token(std::string_view token, std::span<const signing_key> keys,
                                const token_rules& rules, wall_time now) {
    if (std::ranges::count(token, '.') != 2) {
        return fail(error_kind::malformed, "the token is not a signed JWT");
    }
    const std::string_view signed_part = token.substr(0, token.rfind('.'));
    const std::size_t dot = signed_part.find('.');
    const nlohmann::json header = parse_json_object(from_base64url(signed_part.substr(0, dot)).value_or(""));
    const std::optional<std::string> signature = from_base64url(token.substr(signed_part.size() + 1));
    const std::string algorithm = text_field(header, "alg");
    if (!signature || algorithm.empty()) {
        return fail(error_kind::denied, "the token is not signed");
    }
    if (header.contains("crit")) {
        return fail(error_kind::denied, "the token depends on an extension");
    }

    const std::string key_id = text_field(header, "kid");
    const auto has_signed = [&](const signing_key& key) {
        return (key_id.empty() || key.id == key_id) && key.verifies(algorithm, signed_part, *signature);
    };
    if (std::ranges::none_of(keys, has_signed)) {
        return fail(error_kind::not_found,
                    "no key of the JWKS signed the token, which names the key '{:.64}' and {:.16}", key_id,
                    algorithm);
    }
    return check_claims(parse_json_object(from_base64url(signed_part.substr(dot + 1)).value_or("")), rules,
                        now);
}

}  // namespace ferry::broker
