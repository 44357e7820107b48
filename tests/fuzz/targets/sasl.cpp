// SASL messages in both directions, and the tokens, key sets and credentials behind them.
#include "base/async/combinators.hpp"
#include "base/invariant.hpp"
#include "base/text/base64.hpp"
#include "broker/security/oauth/bearer.hpp"
#include "broker/security/sasl/plain.hpp"
#include "broker/security/sasl/scram.hpp"
#include "kafka/security/aws_credentials.hpp"
#include "kafka/security/scram.hpp"
#include "tests/fuzz/inputs/parts.hpp"
#include "tests/fuzz/targets/targets.hpp"
#include "tests/support/simulated_environment.hpp"

namespace ferry::fuzz {
namespace {

// The first part's kind.
enum sasl_reader : std::uint8_t {
    plain_server,
    scram_server,
    bearer_server,
    scram_client,
    token_check,
    aws_files
};

// Of 2048 bits, and with no private key.
std::string key_set() {
    return fmt::format(
        R"({{"keys":[{{"kty":"RSA","kid":"k","e":"AQAB","n":"{}"}},{{"kty":"EC","crv":"P-256","x":"AA","y":"AA"}}]}})",
        to_base64url(std::string(256, '\xff')));
}

std::unique_ptr<kafka::sasl_exchange> begin_scram_client(random_source& random) {
    return kafka::begin_scram({kafka::sasl_mechanism::scram_sha_256, "ann"}, "secret", random);
}

bool serve(test::simulated_environment& world, broker::sasl_mechanism& mechanism,
           const std::vector<part>& messages) {
    const auto dialogue = mechanism.begin();
    for (const part& message : messages) {
        const auto step = block_on(world.loop, dialogue->answer(message.content));
        if (!step) {
            return false;
        }
        if (step->login) {
            // The only secret that an input can hold is this password.
            INVARIANT(step->login->user == "ann" && message.content.ends_with("secret"),
                      "a stranger is let in");
            break;
        }
    }
    return true;
}

bool answer_as_client(kafka::sasl_exchange& exchange, const std::vector<part>& challenges) {
    exchange.first_message();
    for (const part& challenge : challenges) {
        const auto next = exchange.answer(challenge.content);
        if (!next) {
            return false;
        }
        INVARIANT(*next, "a broker that does not know the password is believed");
    }
    return true;
}

bool check_token(const std::vector<part>& parts) {
    const auto keys = broker::parse_key_set(parts.front().content);
    std::string token;
    for (const part& piece : std::span{parts}.subspan(1)) {
        token += (token.empty() ? "" : ".") + to_base64url(piece.content);
    }
    INVARIANT(!keys || !broker::verify_token(token, *keys, {"issuer", {"kafka"}}, {}),
              "a forged token is taken");
    return keys.has_value();
}

}  // namespace

bool run_sasl(byte_view input) {
    const std::vector<part> parts = parts_of(input);
    if (parts.empty()) {
        return false;
    }
    test::simulated_environment world;
    broker::cluster_image cluster;
    cluster.scram_users["ann"][broker::scram_mechanism::sha_256] = {4096, "salt", std::string(32, 'k'),
                                                                    std::string(32, 's')};
    switch (parts.front().kind) {
        case plain_server: return serve(world, *broker::make_plain(world.loop, {{"ann", "secret"}}), parts);
        case scram_server:
            return serve(world, *broker::make_scram(broker::scram_mechanism::sha_256, cluster, world.random),
                         parts);
        case bearer_server:
            return serve(world, *broker::make_oauth_bearer(world.env, {.keys = {"http://nowhere/keys"}}),
                         parts);
        case scram_client: return answer_as_client(*begin_scram_client(world.random), parts);
        case token_check: return check_token(parts);
        case aws_files:
            return kafka::parse_aws_profile(parts.front().content, "default") ||
                   kafka::parse_aws_process_output(parts.front().content);
        default: return false;
    }
}

seed_list sasl_seeds() {
    test::seeded_random random{1};
    const std::string first = begin_scram_client(random)->first_message();
    const std::string nonce = first.substr(first.find("r="));
    const std::string proof = to_base64(std::string(32, 'p'));
    const std::string header = R"({"alg":"RS256","kid":"k"})";
    const std::string claims = R"({"sub":"ann","iss":"issuer","aud":["kafka"],"exp":9e9})";
    const std::string token = fmt::format("{}.{}.AAAA", to_base64url(header), to_base64url(claims));
    // The server takes its nonce from the same random numbers.
    return {
        as_part(plain_server, kafka::begin_plain("ann", "secret")->first_message()),
        as_part(scram_server, first) +
            as_part(0, fmt::format("c=biws,{}{},p={}", nonce, nonce.substr(2), proof)),
        as_part(scram_server, "n,a=a=2Cb,n=a=2Cb,r=x"),
        as_part(bearer_server, kafka::begin_oauthbearer(token, {{"cluster", "one"}})->first_message()) +
            as_part(0, "\x01"),
        as_part(scram_client, nonce + "more,s=c2FsdA==,i=4096") + as_part(0, "v=" + proof),
        as_part(token_check, key_set()) + as_part(0, header) + as_part(0, claims) +
            as_part(0, std::string(256, 's')),
        as_part(aws_files, "[default]\naws_access_key_id = a\naws_secret_access_key = b\n"),
        as_part(
            aws_files,
            R"({"Version":1,"AccessKeyId":"a","SecretAccessKey":"b","Expiration":"2030-01-01T00:00:00Z"})"),
    };
}

}  // namespace ferry::fuzz
