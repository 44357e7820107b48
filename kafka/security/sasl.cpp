#include "kafka/security/sasl.hpp"

#include "kafka/security/scram.hpp"

namespace ferry::kafka {
namespace {

// RFC 4616. The broker answers a wrong password with an error code, so any reply that gets here is a yes.
class plain_exchange final : public sasl_exchange {
public:
    explicit plain_exchange(const sasl_settings& settings)
        : message_{'\0' + settings.username + '\0' + settings.password} {}

    std::string first_message() override { return message_; }
    result<std::optional<std::string>> answer(std::string_view /*challenge*/) override {
        return std::nullopt;
    }

private:
    std::string message_;
};

}  // namespace

std::string_view name_of(sasl_mechanism mechanism) {
    switch (mechanism) {
        case sasl_mechanism::plain: return "PLAIN";
        case sasl_mechanism::scram_sha_256: return "SCRAM-SHA-256";
        case sasl_mechanism::scram_sha_512: return "SCRAM-SHA-512";
    }
    std::unreachable();
}

std::unique_ptr<sasl_exchange> begin_sasl(const sasl_settings& settings, random_source& random) {
    if (settings.mechanism == sasl_mechanism::plain) {
        return std::make_unique<plain_exchange>(settings);
    }
    return begin_scram(settings, random);
}

}  // namespace ferry::kafka
