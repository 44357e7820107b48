#include "kafka/security/scram.hpp"

#include <array>
#include <charconv>

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "base/invariant.hpp"

namespace ferry::kafka {
namespace {

constexpr std::size_t scram_challenge_bytes_max = 4 * kib;
constexpr std::size_t scram_nonce_bytes = 15;
constexpr std::string_view no_channel_binding = "n,,";

std::uint8_t* writable_bytes(std::string& text) {
    return reinterpret_cast<std::uint8_t*>(text.data());
}

std::string to_base64(std::string_view bytes) {
    std::string text(4 * (bytes.size() / 3 + 1) + 1, '\0');
    text.resize(
        EVP_EncodeBlock(writable_bytes(text), as_bytes(bytes).data(), static_cast<int>(bytes.size())));
    return text;
}

std::optional<std::string> from_base64(std::string_view text) {
    std::string bytes(text.size(), '\0');
    const int padded_size =
        EVP_DecodeBlock(writable_bytes(bytes), as_bytes(text).data(), static_cast<int>(text.size()));
    const int padding = text.ends_with("==") ? 2 : (text.ends_with('=') ? 1 : 0);
    if (padded_size <= padding) {
        return std::nullopt;
    }
    bytes.resize(padded_size - padding);
    return bytes;
}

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

// Takes `name=value,` off the front. Empty if the message starts with something else.
std::string_view take_scram_attribute(std::string_view& message, char name) {
    if (!message.starts_with(std::string{name, '='})) {
        return {};
    }
    const std::string_view attribute = message.substr(0, message.find(','));
    message.remove_prefix(std::min(attribute.size() + 1, message.size()));
    return attribute.substr(2);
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
    scram_exchange(const sasl_settings& settings, std::string nonce)
        : digest_{settings.mechanism == sasl_mechanism::scram_sha_256 ? EVP_sha256() : EVP_sha512()},
          password_{settings.password},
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
        TRY_ASSIGN(const std::string salted, salted_password(challenge));
        server_signature_ = hmac(hmac(salted, "Server Key"), transcript);

        std::string proof = hmac(salted, "Client Key");
        const std::string signature = hmac(hash(proof), transcript);
        for (std::size_t i = 0; i < proof.size(); ++i) {
            proof[i] = static_cast<char>(proof[i] ^ signature[i]);
        }
        return fmt::format("{},p={}", reply, to_base64(proof));
    }

    [[nodiscard]] result<> check_server(std::string_view message) const {
        const std::optional<std::string> signature = from_base64(take_scram_attribute(message, 'v'));
        if (!signature || signature->size() != server_signature_.size() ||
            CRYPTO_memcmp(signature->data(), server_signature_.data(), signature->size()) != 0) {
            return fail(error_kind::denied,
                        "the broker's SCRAM signature is wrong, so it does not know the password. Check that "
                        "the address leads to the real cluster");
        }
        return {};
    }

    [[nodiscard]] result<std::string> salted_password(const scram_challenge& challenge) const {
        std::string key(EVP_MD_get_size(digest_), '\0');
        const int status = PKCS5_PBKDF2_HMAC(password_.data(), static_cast<int>(password_.size()),
                                             as_bytes(challenge.salt).data(),
                                             static_cast<int>(challenge.salt.size()), challenge.iterations,
                                             digest_, static_cast<int>(key.size()), writable_bytes(key));
        if (status != 1) {
            return fail(error_kind::denied, "OpenSSL refuses the SCRAM salt; in FIPS mode it needs 16 bytes");
        }
        return key;
    }

    [[nodiscard]] std::string hmac(std::string_view key, std::string_view text) const {
        std::string code(EVP_MD_get_size(digest_), '\0');
        const std::uint8_t* written = HMAC(digest_, key.data(), static_cast<int>(key.size()),
                                           as_bytes(text).data(), text.size(), writable_bytes(code), nullptr);
        INVARIANT(written != nullptr, "OpenSSL offers HMAC");
        return code;
    }

    [[nodiscard]] std::string hash(std::string_view text) const {
        std::string sum(EVP_MD_get_size(digest_), '\0');
        const int status =
            EVP_Digest(text.data(), text.size(), writable_bytes(sum), nullptr, digest_, nullptr);
        INVARIANT(status == 1, "OpenSSL offers SHA-2");
        return sum;
    }

    const EVP_MD* digest_;
    std::string password_;
    std::string nonce_;
    std::string greeting_;
    std::string server_signature_;  // Empty until the proof is sent.
};

}  // namespace

std::unique_ptr<sasl_exchange> begin_scram(const sasl_settings& settings, random_source& random) {
    std::array<std::uint8_t, scram_nonce_bytes> nonce{};
    random.fill(nonce);
    return std::make_unique<scram_exchange>(settings, to_base64(as_text(nonce)));
}

}  // namespace ferry::kafka
