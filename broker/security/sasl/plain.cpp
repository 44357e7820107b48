#include "broker/security/sasl/plain.hpp"

#include <algorithm>

#include "base/async/cross_thread.hpp"
#include "kafka/security/scram_hash.hpp"

namespace ferry::broker {
namespace {

class plain_dialogue final : public sasl_dialogue {
public:
    plain_dialogue(event_loop& loop, const plain_passwords& passwords) : loop_{loop}, passwords_{passwords} {}

    task<result<sasl_step>> answer(std::string message) override {
        if (std::ranges::count(message, '\0') != 2) {
            co_return fail(error_kind::malformed, "the message does not have its three parts");
        }
        const std::size_t first = message.find('\0');
        const std::size_t second = message.rfind('\0');
        const std::string acting_for = message.substr(0, first);
        const std::string user = message.substr(first + 1, second - first - 1);
        const std::string given = message.substr(second + 1);

        const auto known = passwords_.find(user);
        if (known == passwords_.end()) {
            // Not named: people type passwords into that field.
            co_return fail(error_kind::denied, "no such user");
        }
        CO_TRY_ASSIGN(const std::string expected,
                      co_await run_blocking(loop_, [password = known->second] { return password.reveal(); }));
        // Hashes have one length, so the time taken tells nothing about the password's.
        const auto hash = kafka::scram_hash::sha256();
        if (given.empty() || !kafka::same_secret(hash.of(given), hash.of(expected))) {
            co_return fail(error_kind::denied, "wrong password for {}", user);
        }
        if (!acting_for.empty() && acting_for != user) {
            co_return fail(error_kind::denied, "{} asks to act for another user", user);
        }
        co_return sasl_step{.login = sasl_login{user}};
    }

private:
    event_loop& loop_;
    const plain_passwords& passwords_;
};

class plain_mechanism final : public sasl_mechanism {
public:
    plain_mechanism(event_loop& loop, plain_passwords passwords)
        : loop_{loop}, passwords_{std::move(passwords)} {}

    std::unique_ptr<sasl_dialogue> begin() override {
        return std::make_unique<plain_dialogue>(loop_, passwords_);
    }

private:
    event_loop& loop_;
    plain_passwords passwords_;
};

}  // namespace

std::unique_ptr<sasl_mechanism> make_plain(event_loop& loop, plain_passwords passwords) {
    return std::make_unique<plain_mechanism>(loop, std::move(passwords));
}

}  // namespace ferry::broker
