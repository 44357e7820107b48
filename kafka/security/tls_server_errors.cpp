#include "kafka/security/tls_server_errors.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "kafka/security/tls_errors.hpp"

namespace ferry::kafka {

error take_tls_server_failure(const SSL& session) {
    const unsigned long code = ERR_peek_error();
    const std::string reason = take_openssl_reason();
    if (const long verdict = SSL_get_verify_result(&session); verdict != X509_V_OK) {
        return {error_kind::denied, fmt::format("the client's certificate is not trusted: {}",
                                                X509_verify_cert_error_string(verdict))};
    }
    if (code == 0) {
        return {error_kind::unreachable, "the peer closed the connection"};
    }
    switch (ERR_GET_LIB(code) == ERR_LIB_SSL ? ERR_GET_REASON(code) : 0) {
        case SSL_R_WRONG_VERSION_NUMBER:
        case SSL_R_PACKET_LENGTH_TOO_LONG:
        case SSL_R_UNKNOWN_PROTOCOL:
        case SSL_R_HTTP_REQUEST:
            return {error_kind::unsupported, "the client sent plain text to a port that expects TLS"};
        case SSL_R_UNSUPPORTED_PROTOCOL:
            return {error_kind::unsupported, "the client offers neither TLS 1.2 nor 1.3"};
        case SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE:
            return {error_kind::denied, "the client gave no certificate, and this port requires one"};
        case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
        case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
        case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
        case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
            return {
                error_kind::denied,
                fmt::format("the client refused this port's certificate ({}). Check its CA, its dates and "
                            "the names in it",
                            reason)};
        default: return {error_kind::denied, fmt::format("TLS failed: {}", reason)};
    }
}

}  // namespace ferry::kafka
