#include "kafka/security/tls_server.hpp"

#include <openssl/err.h>

#include "base/async/cross_thread.hpp"
#include "base/log.hpp"
#include "kafka/security/key_material.hpp"
#include "kafka/security/tls_errors.hpp"
#include "kafka/security/tls_stream.hpp"

namespace ferry::kafka {
namespace {

result<std::shared_ptr<SSL_CTX>> make_server_context(const tls_server_settings& settings) {
    // The system's CAs would let in anyone who can buy a certificate.
    if (settings.clients != client_certificates::none && settings.files.ca_file.empty()) {
        return fail(error_kind::invalid, "client certificates need tls.ca, the CA that issues them");
    }
    if (!settings.files.has_identity()) {
        return fail(error_kind::invalid, "a TLS listener needs tls.certificate and tls.key, or tls.keystore");
    }
    ERR_clear_error();
    std::shared_ptr<SSL_CTX> context{SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
    if (!context) {
        return fail(error_kind::invalid, "cannot set up OpenSSL: {}", take_openssl_reason());
    }
    if (SSL_CTX_get_min_proto_version(context.get()) < TLS1_2_VERSION) {
        SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
    }
    // No session is resumed, so each connection's certificate is checked against the CAs of the moment.
    SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context.get(), 0);
    if (settings.clients != client_certificates::none) {
        const bool required = settings.clients == client_certificates::required;
        SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER | (required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0),
                           nullptr);
    }
    TRY(load_identity(*context, settings.files));
    if (settings.clients != client_certificates::none) {
        TRY(load_trusted(*context, settings.files));
    }
    return context;
}

std::optional<std::string> subject_of_client(const SSL& session) {
    const X509* certificate = SSL_get0_peer_certificate(&session);
    return certificate == nullptr ? std::nullopt : std::optional{subject_of(*certificate)};
}

}  // namespace

result<std::shared_ptr<tls_server>> tls_server::create(tls_server_settings settings) {
    std::string fingerprint = fingerprint_of_files(settings.files);
    TRY_ASSIGN(auto context, make_server_context(settings));
    return std::shared_ptr<tls_server>{
        new tls_server{std::move(settings), std::move(fingerprint), std::move(context)}};
}

task<result<accepted_tls>> tls_server::accept(std::unique_ptr<stream> plain) const {
    tls_session session{SSL_new(context_.get()), SSL_free};
    if (!session) {
        co_return fail(error_kind::io, "cannot start a TLS session: {}", take_openssl_reason());
    }
    const SSL& state = *session;
    auto secured = std::make_unique<tls_stream>(std::move(plain), std::move(session), "");
    CO_TRY(co_await secured->shake_hands());
    co_return accepted_tls{std::move(secured), subject_of_client(state)};
}

task<> tls_server::keep_fresh(event_loop& loop) {
    while (true) {
        co_await loop.sleep_for(reload_interval);
        std::string found =
            co_await run_blocking(loop, [files = settings_.files] { return fingerprint_of_files(files); });
        if (found == fingerprint_) {
            continue;
        }
        fingerprint_ = std::move(found);
        auto loaded =
            co_await run_blocking(loop, [wanted = settings_] { return make_server_context(wanted); });
        if (loaded) {
            context_ = *std::move(loaded);
            log::info("new TLS connections use the changed certificate files");
        } else {
            log::warning("the former TLS certificates stay in use: {}", loaded.error().message);
        }
    }
}

}  // namespace ferry::kafka
