#include "kafka/security/scram.hpp"

#include <array>
#include <charconv>

#include "base/text/base64.hpp"
#include "kafka/security/scram_hash.hpp"

namespace ferry::kafka {
namespace {

constexpr std::size_t scram_challenge_bytes_max = 4 * kib;
constexpr std::size_t scram_nonce_bytes = 15;
constexpr std::string_view no_channel_binding = "n,,";

std::string escaped_scram_name(std::string_view name) {
    std::string escaped;
    for (const char letter : name) {
        switch (letter) {
            case '=': escaped += "=3D"; break;
            case ',': escaped += "=2C"; break;
            default: escaped += letter;
        }
    }
    return escaped;
}

struct scram_challenge {
    std::string_view nonce;
    std::string salt;
    int iterations = 0;
};

result<scram_challenge> parse_scram_challenge(std::string_view message) {
    const std::string_view nonce = take_scram_attribute(message, 'r');
    std::optional<std::string> salt = from_base64(take_scram_attribute(message, 's'));
    const std::string_view count = take_scram_attribute(message, 'i');
    std::int64_t iterations = 0;
    const auto [end, problem] = std::from_chars(count.data(), count.data() + count.size(), iterations);
    if (nonce.empty() || !salt || problem != std::errc{} || end != count.data() + count.size()) {
        return fail(error_kind::malformed, "the broker's SCRAM challenge does not parse");
    }
    if (iterations < scram_iterations_min || iterations > scram_iterations_max) {
        return fail(error_kind::denied,
                    "the broker asks for {} SCRAM iterations. Store this user's password again with {} to {}",
                    iterations, scram_iterations_min, scram_iterations_max);
    }
    return scram_challenge{nonce, std::move(*salt), static_cast<int>(iterations)};
}

class scram_exchange final : public sasl_exchange {
public:
    scram_exchange(const sasl_settings& settings, std::string password, std::string nonce)
        : hash_{settings.mechanism == sasl_mechanism::scram_sha_256 ? scram_hash::sha256()
                                                                    : scram_hash::sha512()},
          password_{std::move(password)},
          nonce_{std::move(nonce)},
          greeting_{fmt::format("n={},r={}", escaped_scram_name(settings.username), nonce_)} {}

    std::string first_message() override { return fmt::format("{}{}", no_channel_binding, greeting_); }

    result<std::optional<std::string>> answer(std::string_view challenge) override {
        if (challenge.size() > scram_challenge_bytes_max) {
            return fail(error_kind::too_large, "the broker's SCRAM message has {} bytes, and the limit is {}",
                        challenge.size(), scram_challenge_bytes_max);
        }
        if (challenge.starts_with("e=")) {
            return fail(error_kind::denied, "SCRAM failed with '{}'. Check the user name and password",
                        challenge.substr(2));
        }
        if (server_signature_.empty()) {
            return prove(challenge);
        }
        TRY(check_server(challenge));
        return std::nullopt;
    }

private:
    result<std::string> prove(std::string_view message) {
        TRY_ASSIGN(const scram_challenge challenge, parse_scram_challenge(message));
        if (!challenge.nonce.starts_with(nonce_) || challenge.nonce == nonce_) {
            return fail(error_kind::denied, "the broker's SCRAM nonce does not extend the one that was sent");
        }
        const std::string reply = fmt::format("c={},r={}", to_base64(no_channel_binding), challenge.nonce);
        const std::string transcript = fmt::format("{},{},{}", greeting_, message, reply);
        TRY_ASSIGN(const std::string salted, hash_.salted(password_, challenge.salt, challenge.iterations));
        server_signature_ = hash_.hmac(hash_.server_key(salted), transcript);

        const std::string key = hash_.client_key(salted);
        const std::string proof = masked_with(key, hash_.hmac(hash_.of(key), transcript));
        return fmt::format("{},p={}", reply, to_base64(proof));
    }

    [[nodiscard]] result<> check_server(std::string_view message) const {
        const std::optional<std::string> signature = from_base64(take_scram_attribute(message, 'v'));
        if (!signature || !same_secret(*signature, server_signature_)) {
            return fail(error_kind::denied,
                        "the broker's SCRAM signature is wrong, so it does not know the password. Check that "
                        "the address leads to the real cluster");
        }
        return {};
    }

    scram_hash hash_;
    std::string password_;
    std::string nonce_;
    std::string greeting_;
    std::string server_signature_;  // Empty until the proof is sent.
};

}  // namespace

std::unique_ptr<sasl_exchange> begin_scram(const sasl_settings& settings, std::string password,
                                           random_source& random) {
    std::array<std::uint8_t, scram_nonce_bytes> nonce{};
    random.fill(nonce);
    return std::make_unique<scram_exchange>(settings, std::move(password), to_base64(as_text(nonce)));
}

}  // namespace ferry::kafka
