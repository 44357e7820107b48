#include "kafka/security/sasl.hpp"

namespace ferry::kafka {
namespace {

// The broker answers a wrong password with an error code, so any reply that gets here is a yes.
class plain_exchange final : public sasl_exchange {
public:
    plain_exchange(std::string username, std::string password)
        : username_{std::move(username)}, password_{std::move(password)} {}

    std::string first_message() override { return '\0' + username_ + '\0' + password_; }

    result<std::optional<std::string>> answer(std::string_view /*challenge*/) override {
        return std::nullopt;
    }

    [[nodiscard]] std::string without_secrets(std::string text) const override {
        return config::hiding(password_, std::move(text));
    }

private:
    std::string username_;
    std::string password_;
};

class bearer_exchange final : public sasl_exchange {
public:
    bearer_exchange(std::string token, const std::map<std::string, std::string>& extensions)
        : token_{std::move(token)} {
        for (const auto& [name, value] : extensions) {
            extensions_ += fmt::format("{}={}\1", name, value);
        }
    }

    std::string first_message() override {
        return fmt::format("n,,\1auth=Bearer {}\1{}\1", token_, extensions_);
    }

    // A refusal comes as a challenge. Once that is acknowledged, the broker repeats it with an error code.
    result<std::optional<std::string>> answer(std::string_view challenge) override {
        if (std::exchange(refused_, !challenge.empty())) {
            return fail(error_kind::denied, "the broker refused the token");
        }
        return refused_ ? std::optional<std::string>{"\1"} : std::nullopt;
    }

    [[nodiscard]] std::string without_secrets(std::string text) const override {
        return config::hiding(token_, std::move(text));
    }

private:
    std::string token_;
    std::string extensions_;
    bool refused_ = false;
};

}  // namespace

std::string_view name_of(sasl_mechanism mechanism) {
    switch (mechanism) {
        case sasl_mechanism::plain: return "PLAIN";
        case sasl_mechanism::scram_sha_256: return "SCRAM-SHA-256";
        case sasl_mechanism::scram_sha_512: return "SCRAM-SHA-512";
        case sasl_mechanism::gssapi: return "GSSAPI";
        case sasl_mechanism::oauthbearer:
        case sasl_mechanism::aws_msk_iam: return "OAUTHBEARER";
    }
    std::unreachable();
}

std::unique_ptr<sasl_exchange> begin_plain(const std::string& username, std::string password) {
    return std::make_unique<plain_exchange>(username, std::move(password));
}

std::unique_ptr<sasl_exchange> begin_oauthbearer(std::string token,
                                                 const std::map<std::string, std::string>& extensions) {
    return std::make_unique<bearer_exchange>(std::move(token), extensions);
}

}  // namespace ferry::kafka
