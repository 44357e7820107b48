#include "kafka/security/login.hpp"

#include "base/async/combinators.hpp"
#include "base/async/cross_thread.hpp"
#include "kafka/security/kerberos.hpp"
#include "kafka/security/msk_token.hpp"
#include "kafka/security/oauth.hpp"
#include "kafka/security/scram.hpp"

namespace ferry::kafka {
namespace {

bool uses_tokens(sasl_mechanism mechanism) {
    return mechanism == sasl_mechanism::oauthbearer || mechanism == sasl_mechanism::aws_msk_iam;
}

std::string_view what_to_check(sasl_mechanism mechanism) {
    switch (mechanism) {
        case sasl_mechanism::oauthbearer:
            return "that the token is in date, and has the issuer, audience and scope that the broker "
                   "expects";
        case sasl_mechanism::aws_msk_iam:
            return "sasl.region, and that the AWS credentials are in date and allow kafka-cluster:Connect";
        case sasl_mechanism::gssapi: return "the broker's keytab, and the clocks of both machines";
        default: return "sasl.username and sasl.password";
    }
}

}  // namespace

login::login(environment& env, sasl_settings settings)
    : env_{env},
      settings_{std::move(settings)},
      tokens_{env.loop, [this] { return obtain_token(); }},
      kerberos_turn_{env.loop} {
    if (settings_.mechanism == sasl_mechanism::gssapi) {
        kerberos_ = std::make_shared<kerberos_client>(settings_.kerberos, env.random.next());
    }
}

task<result<bearer_token>> login::obtain_token() {
    return settings_.mechanism == sasl_mechanism::aws_msk_iam ? obtain_msk_token(env_, settings_.aws)
                                                              : obtain_oauth_token(env_, settings_.oauth);
}

// One call at a time, so that a silent KDC holds one blocking thread and not all of them.
template <class Call>
task<std::invoke_result_t<Call, kerberos_client&>> login::ask_kerberos(Call call) {
    const auto turn = co_await kerberos_turn_.lock();
    auto work = [client = kerberos_, afresh = std::exchange(tickets_refused_, false), call] {
        if (afresh) {
            client->forget_tickets();
        }
        return call(*client);
    };
    auto outcome = co_await with_deadline(env_.loop, env_.loop.now() + kdc_time_max,
                                          run_blocking(env_.loop, std::move(work)));
    co_return std::move(outcome).value_or(
        fail(error_kind::timed_out, "the Kerberos KDC does not answer. Check its address in krb5.conf"));
}

task<result<>> login::prepare() {
    if (kerberos_) {
        co_return co_await ask_kerberos([](kerberos_client& client) { return client.log_in(); });
    }
    if (uses_tokens(settings_.mechanism)) {
        CO_TRY(co_await tokens_.current());
    }
    co_return {};
}

task<result<std::shared_ptr<sasl_exchange>>> login::begin(std::string host) {
    if (kerberos_) {
        co_return co_await ask_kerberos(
            [broker = std::move(host)](kerberos_client& client) { return client.begin(broker); });
    }
    if (uses_tokens(settings_.mechanism)) {
        CO_TRY_ASSIGN(std::string token, co_await tokens_.current());
        co_return begin_oauthbearer(std::move(token), settings_.oauth.extensions);
    }
    CO_TRY_ASSIGN(std::string password,
                  co_await run_blocking(env_.loop, [kept = settings_.password] { return kept.reveal(); }));
    if (settings_.mechanism == sasl_mechanism::plain) {
        co_return begin_plain(settings_.username, std::move(password));
    }
    co_return begin_scram(settings_, std::move(password), env_.random);
}

error login::note_refusal(std::string_view words) {
    tokens_.distrust();
    tickets_refused_ = true;
    return {error_kind::denied, fmt::format("{}. Check {}", words, what_to_check(settings_.mechanism))};
}

}  // namespace ferry::kafka
