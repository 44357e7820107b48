#include "kafka/security/msk_token.hpp"

#include <algorithm>
#include <ctime>

#include <fmt/format.h>

#include "base/text/base64.hpp"
#include "base/text/quantities.hpp"
#include "kafka/security/http_client.hpp"
#include "kafka/security/scram_hash.hpp"

namespace ferry::kafka {
namespace {

constexpr std::chrono::seconds msk_token_lifetime = 15min;
// Whoever renews a credentials file does not say when the old keys expire.
constexpr duration undated_credentials_lifetime = 1min;
constexpr const char* aws_signing_algorithm = "AWS4-HMAC-SHA256";

std::string in_hex(std::string_view bytes) {
    return fmt::format("{:02x}", fmt::join(as_bytes(bytes), ""));
}

std::string aws_timestamp(wall_time now) {
    const std::time_t seconds = to_millis(now) / 1000;
    std::tm parts{};
    gmtime_r(&seconds, &parts);
    std::string text(32, '\0');
    text.resize(std::strftime(text.data(), text.size(), "%Y%m%dT%H%M%SZ", &parts));
    return text;
}

}  // namespace

std::string sign_msk_token(const aws_credentials& credentials, const std::string& region, wall_time now) {
    const scram_hash sha256 = scram_hash::sha256();
    const std::string host = fmt::format("kafka.{}.amazonaws.com", region);
    const std::string timestamp = aws_timestamp(now);
    const std::vector<std::string> scope_parts{timestamp.substr(0, 8), region, "kafka-cluster",
                                               "aws4_request"};
    const std::string scope = fmt::format("{}", fmt::join(scope_parts, "/"));

    form_fields query{{"Action", "kafka-cluster:Connect"},
                      {"X-Amz-Algorithm", aws_signing_algorithm},
                      {"X-Amz-Credential", credentials.key_id + "/" + scope},
                      {"X-Amz-Date", timestamp},
                      {"X-Amz-Expires", std::to_string(msk_token_lifetime.count())},
                      {"X-Amz-SignedHeaders", "host"}};
    if (!credentials.session_token.empty()) {
        query.emplace_back("X-Amz-Security-Token", credentials.session_token);
    }
    std::ranges::sort(query);
    const std::string request =
        fmt::format("GET\n/\n{}\nhost:{}\n\nhost\n{}", url_encoded(query), host, in_hex(sha256.of("")));
    const std::string to_sign =
        fmt::format("{}\n{}\n{}\n{}", aws_signing_algorithm, timestamp, scope, in_hex(sha256.of(request)));

    std::string key = "AWS4" + credentials.secret_key;
    for (const std::string& part : scope_parts) {
        key = sha256.hmac(key, part);
    }
    query.emplace_back("X-Amz-Signature", in_hex(sha256.hmac(key, to_sign)));
    query.emplace_back("User-Agent", "ferry");
    return to_base64url(fmt::format("https://{}/?{}", host, url_encoded(query)));
}

task<result<bearer_token>> obtain_msk_token(environment& env, aws_settings settings) {
    settings = with_aws_environment(std::move(settings), config::process_surroundings());
    CO_TRY_ASSIGN(const aws_credentials credentials, co_await obtain_aws_credentials(env, settings));
    const wall_time now = env.loop.wall_now();
    duration lifetime = undated_credentials_lifetime;
    if (credentials.expires) {
        if (*credentials.expires <= now) {
            co_return fail(error_kind::denied,
                           "the AWS credentials expired at {}. Renew them, or check this machine's clock",
                           time_text(*credentials.expires));
        }
        lifetime = std::min<std::chrono::milliseconds>(*credentials.expires - now, msk_token_lifetime);
    }
    co_return bearer_token{sign_msk_token(credentials, settings.region, now), lifetime};
}

}  // namespace ferry::kafka
