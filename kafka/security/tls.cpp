#include "kafka/security/tls.hpp"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "kafka/security/key_material.hpp"
#include "kafka/security/tls_errors.hpp"
#include "kafka/security/tls_stream.hpp"

namespace ferry::kafka {
namespace {

result<> load_trusted_roots(SSL_CTX& context, const tls_settings& settings) {
    if (!settings.ca_file.empty() || !settings.ca_pem.empty()) {
        return load_trusted(context, settings);
    }
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(&context), X509_V_FLAG_PARTIAL_CHAIN);
    if (SSL_CTX_set_default_verify_paths(&context) != 1) {
        return fail(error_kind::invalid, "cannot load the system's CA certificates: {}. Set tls.ca",
                    take_openssl_reason());
    }
    return {};
}

bool is_ip_address(const std::string& host) {
    ASN1_OCTET_STRING* parsed = a2i_IPADDRESS(host.c_str());
    const bool valid = parsed != nullptr;
    ASN1_OCTET_STRING_free(parsed);
    return valid;
}

bool expect_host(SSL& session, std::string host, bool verify) {
    if (host.ends_with('.')) {
        host.pop_back();
    }
    // To OpenSSL an empty name means no check, and one that starts with a dot means any name below it.
    if (host.empty() || host.starts_with('.') || host.contains('\0')) {
        return false;
    }
    X509_VERIFY_PARAM* checks = SSL_get0_param(&session);
    if (is_ip_address(host)) {  // SNI is for names only (RFC 6066).
        return !verify || X509_VERIFY_PARAM_set1_ip_asc(checks, host.c_str()) == 1;
    }
    return SSL_set_tlsext_host_name(&session, host.c_str()) == 1 &&
           (!verify || X509_VERIFY_PARAM_set1_host(checks, host.data(), host.size()) == 1);
}

}  // namespace

result<std::shared_ptr<tls_client>> tls_client::create(const tls_settings& settings) {
    ERR_clear_error();
    std::shared_ptr<SSL_CTX> context{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
    if (!context) {
        return fail(error_kind::invalid, "cannot set up OpenSSL: {}", take_openssl_reason());
    }
    if (SSL_CTX_get_min_proto_version(context.get()) < TLS1_2_VERSION) {
        SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
    }
    // Without renegotiation a write never has to wait for a read.
    SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
    TRY(load_trusted_roots(*context, settings));
    TRY(load_identity(*context, settings));
    return std::shared_ptr<tls_client>{new tls_client{std::move(context), settings.verify_hostname}};
}

task<result<std::unique_ptr<stream>>> tls_client::secure(std::unique_ptr<stream> plain,
                                                         std::string host) const {
    tls_session session{SSL_new(context_.get()), SSL_free};
    if (!session) {
        co_return fail(error_kind::io, "cannot start a TLS session: {}", take_openssl_reason());
    }
    if (!expect_host(*session, host, verify_hostname_)) {
        ERR_clear_error();
        co_return fail(error_kind::denied, "no certificate can be checked against the host name '{}'", host);
    }
    auto secured = std::make_unique<tls_stream>(std::move(plain), std::move(session), std::move(host));
    CO_TRY(co_await secured->shake_hands());
    co_return std::unique_ptr<stream>{std::move(secured)};
}

}  // namespace ferry::kafka
