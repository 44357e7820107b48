#include "kafka/security/tls_server.hpp"

#include <openssl/err.h>

#include "base/async/cross_thread.hpp"
#include "base/config/references.hpp"
#include "base/log.hpp"
#include "kafka/security/scram_hash.hpp"
#include "kafka/security/tls_errors.hpp"
#include "kafka/security/tls_stream.hpp"

namespace ferry::kafka {
namespace {

std::string fingerprint_of_files(const tls_settings& files) {
    const config::surroundings around = config::process_surroundings();
    std::string sums;
    for (const std::string& path : {files.ca_file, files.certificate_file, files.key_file}) {
        sums += scram_hash::sha256().of(around.file(path).value_or(""));
    }
    return sums;
}

result<> load_server_files(SSL_CTX& context, const tls_server_settings& settings) {
    const tls_settings& files = settings.files;
    std::string password = files.key_password;
    SSL_CTX_set_default_passwd_cb_userdata(&context, password.data());
    const bool loaded =
        SSL_CTX_use_certificate_chain_file(&context, files.certificate_file.c_str()) == 1 &&
        SSL_CTX_use_PrivateKey_file(&context, files.key_file.c_str(), SSL_FILETYPE_PEM) == 1 &&
        SSL_CTX_check_private_key(&context) == 1;
    SSL_CTX_set_default_passwd_cb_userdata(&context, nullptr);
    if (!loaded) {
        return fail(error_kind::invalid, "cannot load the certificate {} with the key {}: {}",
                    files.certificate_file, files.key_file, take_openssl_reason());
    }
    if (settings.clients != client_certificates::none &&
        SSL_CTX_load_verify_file(&context, files.ca_file.c_str()) != 1) {
        return fail(error_kind::invalid, "cannot load CA certificates from {}: {}", files.ca_file,
                    take_openssl_reason());
    }
    return {};
}

result<std::shared_ptr<SSL_CTX>> make_server_context(const tls_server_settings& settings) {
    // The system's CAs would let in anyone who can buy a certificate.
    if (settings.clients != client_certificates::none && settings.files.ca_file.empty()) {
        return fail(error_kind::invalid, "client certificates need tls.ca, the CA that issues them");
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
    TRY(load_server_files(*context, settings));
    return context;
}

std::optional<std::string> subject_of_client(const SSL& session) {
    const X509* certificate = SSL_get0_peer_certificate(&session);
    const std::unique_ptr<BIO, decltype(&BIO_free)> printed{BIO_new(BIO_s_mem()), BIO_free};
    // Like Java, which Kafka's principals come from, it leaves UTF-8 as it is.
    constexpr unsigned long format = XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB;
    if (certificate == nullptr || !printed ||
        X509_NAME_print_ex(printed.get(), X509_get_subject_name(certificate), 0, format) < 0) {
        return std::nullopt;
    }
    char* text = nullptr;
    const long size = BIO_get_mem_data(printed.get(), &text);
    return size > 0 ? std::string(text, size) : "";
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
