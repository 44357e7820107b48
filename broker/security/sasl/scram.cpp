#include "broker/security/sasl/scram.hpp"

#include "base/text/base64.hpp"
#include "broker/security/sasl/gs2_header.hpp"
#include "kafka/security/scram_hash.hpp"

namespace ferry::broker {
namespace {

// Kafka's.
constexpr std::int32_t stored_iterations_min = 4096;
constexpr std::int32_t stored_iterations_max = 16384;
constexpr std::size_t salt_bytes_max = 1024;

kafka::scram_hash hash_for(scram_mechanism mechanism) {
    return mechanism == scram_mechanism::sha_256 ? kafka::scram_hash::sha256() : kafka::scram_hash::sha512();
}

std::string random_scram_text(random_source& random) {
    std::array<std::uint8_t, 18> bytes{};
    random.fill(bytes);
    return to_base64(as_text(bytes));
}

class scram_server final : public sasl_mechanism {
public:
    scram_server(scram_mechanism mechanism, const cluster_image& cluster, random_source& random)
        : mechanism_{mechanism}, cluster_{cluster}, random_{random}, decoy_key_{random_scram_text(random)} {}

    std::unique_ptr<sasl_dialogue> begin() override;

    [[nodiscard]] kafka::scram_hash hash() const { return hash_for(mechanism_); }

    // Null if there is none.
    [[nodiscard]] const scram_credential* credential_of(const std::string& user) const {
        const auto found = cluster_.scram_users.find(user);
        return found != cluster_.scram_users.end() && found->second.contains(mechanism_)
                   ? &found->second.at(mechanism_)
                   : nullptr;
    }

    // A user that does not exist is challenged like one that does, and fails only at the proof.
    [[nodiscard]] scram_credential decoy_for(const std::string& user) const {
        return {.iterations = stored_iterations_min, .salt = hash().hmac(decoy_key_, user)};
    }

private:
    scram_mechanism mechanism_;
    const cluster_image& cluster_;
    random_source& random_;
    std::string decoy_key_;
};

class scram_dialogue final : public sasl_dialogue {
public:
    scram_dialogue(const scram_server& server, std::string nonce)
        : server_{server}, nonce_{std::move(nonce)} {}

    task<result<sasl_step>> answer(std::string message) override {
        co_return transcript_.empty() ? challenge(message) : verify(message);
    }

private:
    result<sasl_step> challenge(std::string_view message) {
        TRY_ASSIGN(header_, take_gs2_header(message));
        const std::string_view greeting = message;
        TRY_ASSIGN(user_, parse_sasl_name(kafka::take_scram_attribute(message, 'n')));
        client_nonce_ = kafka::take_scram_attribute(message, 'r');
        if (user_.empty() || client_nonce_.empty()) {
            return fail(error_kind::malformed, "the first message lacks its user or its nonce");
        }
        nonce_.insert(0, client_nonce_);

        const scram_credential* stored = server_.credential_of(user_);
        const scram_credential shown = stored != nullptr ? *stored : server_.decoy_for(user_);
        std::string reply = fmt::format("r={},s={},i={}", nonce_, to_base64(shown.salt), shown.iterations);
        transcript_ = fmt::format("{},{}", greeting, reply);
        return sasl_step{std::move(reply)};
    }

    [[nodiscard]] result<sasl_step> verify(std::string_view message) const {
        const kafka::scram_hash hash = server_.hash();
        const std::size_t proof_at = message.rfind(",p=");
        const std::optional<std::string> proof =
            proof_at == std::string_view::npos ? std::nullopt : from_base64(message.substr(proof_at + 3));
        if (!proof || proof->size() != hash.size()) {
            return fail(error_kind::malformed, "the last message has no proof");
        }
        const std::string signed_text = fmt::format("{},{}", transcript_, message.substr(0, proof_at));
        const std::string_view binding = kafka::take_scram_attribute(message, 'c');
        const std::string_view nonce = kafka::take_scram_attribute(message, 'r');
        // Before 2.6.1, librdkafka put its own nonce in front once more. Kafka takes that too.
        if (binding != to_base64(header_.text) || (nonce != nonce_ && nonce != client_nonce_ + nonce_)) {
            return fail(error_kind::denied, "the last message belongs to another exchange");
        }

        const scram_credential* stored = server_.credential_of(user_);
        if (stored == nullptr) {
            return fail(error_kind::denied, "no such user");
        }
        const std::string client_key = kafka::masked_with(*proof, hash.hmac(stored->stored_key, signed_text));
        if (!kafka::same_secret(hash.of(client_key), stored->stored_key)) {
            return fail(error_kind::denied, "wrong password for {}", user_);
        }
        if (!header_.acting_for.empty() && header_.acting_for != user_) {
            return fail(error_kind::denied, "{} asks to act for another user", user_);
        }
        return sasl_step{"v=" + to_base64(hash.hmac(stored->server_key, signed_text)), sasl_login{user_}};
    }

    const scram_server& server_;
    std::string nonce_;
    std::string client_nonce_;
    gs2_header header_;
    std::string user_;
    std::string transcript_;  // Empty until the challenge is sent.
};

std::unique_ptr<sasl_dialogue> scram_server::begin() {
    return std::make_unique<scram_dialogue>(*this, random_scram_text(random_));
}

}  // namespace

std::string_view name_of(scram_mechanism mechanism) {
    return mechanism == scram_mechanism::sha_256 ? "SCRAM-SHA-256" : "SCRAM-SHA-512";
}

outcome<scram_credential> make_scram_credential(scram_mechanism mechanism, std::int32_t iterations,
                                                std::string_view salt, std::string_view salted_password) {
    const kafka::scram_hash hash = hash_for(mechanism);
    if (iterations < stored_iterations_min || iterations > stored_iterations_max) {
        return refuse(error_code::unacceptable_credential, "The iterations must be from {} to {}.",
                      stored_iterations_min, stored_iterations_max);
    }
    if (salt.empty() || salt.size() > salt_bytes_max || salted_password.size() != hash.size()) {
        return refuse(error_code::unacceptable_credential,
                      "The salt must have 1 to {} bytes, and the salted password {}.", salt_bytes_max,
                      hash.size());
    }
    return scram_credential{iterations, std::string{salt}, hash.of(hash.client_key(salted_password)),
                            hash.server_key(salted_password)};
}

std::unique_ptr<sasl_mechanism> make_scram(scram_mechanism mechanism, const cluster_image& cluster,
                                           random_source& random) {
    return std::make_unique<scram_server>(mechanism, cluster, random);
}

}  // namespace ferry::broker
