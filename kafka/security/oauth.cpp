#include "kafka/security/oauth.hpp"

#include <algorithm>
#include <cctype>

#include "base/async/cross_thread.hpp"
#include "base/text/base64.hpp"
#include "base/text/quantities.hpp"
#include "kafka/security/http_client.hpp"
#include "kafka/security/json_fields.hpp"

namespace ferry::kafka {
namespace {

// For a provider that does not say. The broker still ends the session when the token does.
constexpr std::int64_t assumed_token_seconds = 60;
constexpr std::int64_t token_seconds_max = 86'400;
constexpr std::size_t provider_words_max = 300;

result<bearer_token> checked_token(std::string text, duration lifetime) {
    if (text.empty() ||
        !std::ranges::all_of(text, [](unsigned char each) { return std::isgraph(each) != 0; })) {
        return fail(error_kind::malformed, "the token is empty, or has spaces or line breaks in it");
    }
    return bearer_token{std::move(text), lifetime};
}

result<bearer_token> read_token_reply(const http_reply& reply, const std::string& client_secret) {
    std::map<std::string, std::string> fields = json_fields(reply.body);
    if (reply.status != 200 || !fields.contains("access_token")) {
        const std::string words =
            config::hiding(client_secret, fmt::format("{} {}", fields["error"], fields["error_description"]));
        const bool refused = reply.status == 400 || reply.status == 401;
        return fail(refused ? error_kind::denied : error_kind::unreachable,
                    "the token endpoint gave no token (HTTP {}: {}). Check {}", reply.status,
                    words.substr(0, provider_words_max),
                    refused ? "sasl.client_id, sasl.client_secret and sasl.scope" : "sasl.token_url");
    }
    const std::int64_t seconds = parse_integer(fields["expires_in"]).value_or(assumed_token_seconds);
    return checked_token(fields["access_token"],
                         std::chrono::seconds{std::clamp<std::int64_t>(seconds, 0, token_seconds_max)});
}

}  // namespace

task<result<bearer_token>> obtain_oauth_token(environment& env, oauth_settings settings) {
    const bool given = !settings.token.empty();
    CO_TRY_ASSIGN(std::string revealed,
                  co_await run_blocking(env.loop, [kept = given ? settings.token : settings.client_secret] {
                      return kept.reveal();
                  }));
    if (given) {
        co_return checked_token(std::move(revealed), {});  // Its file may be replaced at any time.
    }

    form_fields form{{"grant_type", "client_credentials"}};
    for (const auto& [name, value] : {std::pair{"scope", settings.scope}, {"audience", settings.audience}}) {
        if (!value.empty()) {
            form.emplace_back(name, value);
        }
    }
    const std::string client = url_encoded(settings.client_id) + ":" + url_encoded(revealed);
    const auto reply = co_await fetch_url(env, {.url = settings.token_url,
                                                .form = std::move(form),
                                                .authorization = "Basic " + to_base64(client),
                                                .ca_file = settings.ca_file});
    if (!reply) {
        co_return fail(reply.error().kind, "cannot ask the token endpoint at {}. Check sasl.token_url{}",
                       reply.error().message,
                       reply.error().kind == error_kind::denied ? " and sasl.token_ca" : "");
    }
    co_return read_token_reply(*reply, revealed);
}

}  // namespace ferry::kafka
