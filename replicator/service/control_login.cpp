#include "replicator/service/control_login.hpp"

#include "base/async/combinators.hpp"
#include "base/system/system_environment.hpp"
#include "kafka/security/tls.hpp"

namespace ferry::replicator {
namespace {

constexpr duration diagnosis_time_max = 2s;

std::string nobody_answers_at(const address& server) {
    return fmt::format(
        "no ferry answers at {}. Start `ferry run`, or give its control.listen address with --server",
        server.text());
}

task<std::string> try_handshake(environment& env, const address& server, const control_login& login) {
    auto socket = co_await env.net.connect(server);
    const auto tls = kafka::tls_client::create(login.tls.value_or(kafka::tls_settings{}));
    if (!socket || !tls) {
        co_return nobody_answers_at(server);
    }
    const auto secured = co_await (*tls)->secure(*std::move(socket),
                                                 login.server_name.empty() ? server.host : login.server_name);
    const bool speaks_tls = secured || secured.error().kind == error_kind::denied;
    if (!login.tls) {
        co_return speaks_tls ? fmt::format("{} speaks TLS. Add --tls, or --tls-ca FILE", server.text())
                             : nobody_answers_at(server);
    }
    if (!speaks_tls) {
        co_return fmt::format("{} does not speak TLS. Leave out the --tls options", server.text());
    }
    if (!secured) {
        const std::string& message = secured.error().message;
        co_return fmt::format("{}: {}. Check --tls-ca and --tls-server-name", server.text(),
                              message.substr(0, message.find(". ")));
    }
    // In TLS 1.3 the server judges the client's certificate after the client is done.
    co_return login.tls->has_identity()
        ? fmt::format(
              "{} hangs up after the TLS handshake. Check that --tls-certificate is in date, and from the "
              "CA in control.tls.ca",
              server.text())
        : nobody_answers_at(server);
}

}  // namespace

std::string diagnose_connection(const address& server, const control_login& login) {
    system_environment system;
    environment& env = system.env();
    return block_on(env.loop, with_deadline(env.loop, env.loop.now() + diagnosis_time_max,
                                            try_handshake(env, server, login)))
        .value_or(nobody_answers_at(server));
}

}  // namespace ferry::replicator
