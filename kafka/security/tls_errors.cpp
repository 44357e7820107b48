#include "kafka/security/tls_errors.hpp"

#include <system_error>

#include <openssl/err.h>
#include <openssl/ssl.h>

namespace ferry::kafka {
namespace {

std::string explain_server_certificate(long verdict, std::string_view host) {
    switch (verdict) {
        case X509_V_ERR_CERT_HAS_EXPIRED:
            return "the server's certificate, or one above it, has expired. Renew it, or check this "
                   "machine's clock";
        case X509_V_ERR_CERT_NOT_YET_VALID:
            return "the server's certificate is not valid yet. Check this machine's clock";
        case X509_V_ERR_HOSTNAME_MISMATCH:
        case X509_V_ERR_IP_ADDRESS_MISMATCH:
            return fmt::format(
                "the server's certificate is not for the host {}. Use a name that the certificate lists, or "
                "add this one to it",
                host);
        case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
        case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
        case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
        case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
        case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
            return "the server's certificate comes from an unknown CA. Set tls.ca to that CA's certificate";
        default:
            return fmt::format("the server's certificate is not trusted: {}",
                               X509_verify_cert_error_string(verdict));
    }
}

error explain_tls_reason(int code, std::string_view reason, bool has_certificate) {
    switch (code) {
        case SSL_R_WRONG_VERSION_NUMBER:
        case SSL_R_PACKET_LENGTH_TOO_LONG:
            return {error_kind::unsupported,
                    "the peer is not speaking TLS. Check the port, or remove tls from this cluster"};
        case SSL_R_UNSUPPORTED_PROTOCOL:
        case SSL_R_TLSV1_ALERT_PROTOCOL_VERSION:
            return {error_kind::unsupported, "the broker offers neither TLS 1.2 nor 1.3. Enable one of them"};
        case SSL_R_SSLV3_ALERT_HANDSHAKE_FAILURE:
            return {
                error_kind::denied,
                "the broker broke off the TLS handshake. It may need a client certificate (tls.certificate "
                "and tls.key), or share no cipher with ferry"};
        case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED:
        case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
        case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
        case SSL_R_SSLV3_ALERT_CERTIFICATE_REVOKED:
        case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
        case SSL_R_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE:
        case SSL_R_TLSV1_ALERT_ACCESS_DENIED:
        case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
            if (!has_certificate) {
                return {error_kind::denied,
                        "the broker needs a client certificate. Set tls.certificate and tls.key"};
            }
            return {error_kind::denied,
                    fmt::format("the broker refused the client certificate ({}). Check that tls.certificate "
                                "is in date, and that the broker trusts its CA",
                                reason)};
        default: return {error_kind::unreachable, fmt::format("TLS failed: {}", reason)};
    }
}

}  // namespace

std::string take_openssl_reason() {
    const unsigned long code = ERR_get_error();
    ERR_clear_error();
    if (ERR_SYSTEM_ERROR(code)) {
        return std::generic_category().message(ERR_GET_REASON(code));
    }
    const char* reason = ERR_reason_error_string(code);
    return reason != nullptr ? reason : "no reason given";
}

error take_tls_failure(const SSL& session, std::string_view host) {
    const unsigned long code = ERR_peek_error();
    const std::string reason = take_openssl_reason();
    if (const long verdict = SSL_get_verify_result(&session); verdict != X509_V_OK) {
        return {error_kind::denied, explain_server_certificate(verdict, host)};
    }
    if ((SSL_get_shutdown(&session) & SSL_RECEIVED_SHUTDOWN) != 0 && code == 0) {
        return {error_kind::unreachable, "the peer closed the connection"};
    }
    return explain_tls_reason(ERR_GET_LIB(code) == ERR_LIB_SSL ? ERR_GET_REASON(code) : 0, reason,
                              SSL_get_certificate(&session) != nullptr);
}

}  // namespace ferry::kafka
