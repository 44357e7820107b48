#include "tests/unit/kafka/security/tls_peer.hpp"

#include <array>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

namespace ferry::test {
namespace {

// Not a multiple of anything, so that TLS records arrive in parts.
constexpr std::size_t arrival_bytes_max = 1001;

template <class T>
std::unique_ptr<T, void (*)(T*)> owned(T* object, void (*release)(T*)) {
    return {object, release};
}

}  // namespace

pem_files make_identity(const std::filesystem::path& stem, const certificate_plan& plan) {
    const auto key = owned(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
    const auto certificate = owned(X509_new(), X509_free);
    const auto names = owned(X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, plan.names.c_str()),
                             X509_EXTENSION_free);
    X509_NAME* subject = X509_get_subject_name(certificate.get());
    const std::string common_name = stem.filename();
    X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, as_bytes(common_name).data(), -1, -1, 0);
    X509_set_version(certificate.get(), X509_VERSION_3);
    X509_set_issuer_name(certificate.get(), subject);
    X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -7200);
    X509_gmtime_adj(X509_getm_notAfter(certificate.get()), plan.seconds_left);
    X509_set_pubkey(certificate.get(), key.get());
    X509_add_ext(certificate.get(), names.get(), -1);
    X509_sign(certificate.get(), key.get(), EVP_sha256());

    pem_files files{stem.string() + ".pem", stem.string() + ".key"};
    PEM_write_bio_X509(owned(BIO_new_file(files.certificate.c_str(), "w"), BIO_vfree).get(),
                       certificate.get());
    PEM_write_bio_PrivateKey(owned(BIO_new_file(files.key.c_str(), "w"), BIO_vfree).get(), key.get(),
                             plan.key_password.empty() ? nullptr : EVP_aes_128_cbc(),
                             as_bytes(plan.key_password).data(), static_cast<int>(plan.key_password.size()),
                             nullptr, nullptr);
    return files;
}

tls_echo::tls_echo(const pem_files& identity, const std::string& trusted_clients) {
    const auto context = owned(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
    SSL_CTX_use_certificate_chain_file(context.get(), identity.certificate.c_str());
    SSL_CTX_use_PrivateKey_file(context.get(), identity.key.c_str(), SSL_FILETYPE_PEM);
    if (!trusted_clients.empty()) {
        SSL_CTX_load_verify_file(context.get(), trusted_clients.c_str());
        SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
    }
    session_.reset(SSL_new(context.get()));
    SSL_set_bio(session(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_accept_state(session());
}

task<result<std::size_t>> tls_echo::read_some(byte_span into) {
    std::size_t count = 0;
    if (BIO_read_ex(SSL_get_wbio(session()), into.data(), std::min(into.size(), arrival_bytes_max), &count) !=
        1) {
        co_return fail(error_kind::unreachable, "the peer hung up");
    }
    co_return count;
}

task<result<>> tls_echo::write(std::span<const byte_view> pieces) {
    for (const byte_view piece : pieces) {
        BIO_write(SSL_get_rbio(session()), piece.data(), static_cast<int>(piece.size()));
    }
    std::array<char, 4096> plain{};
    for (std::size_t count = 0; SSL_read_ex(session(), plain.data(), plain.size(), &count) == 1;) {
        SSL_write(session(), plain.data(), static_cast<int>(count));
    }
    ERR_clear_error();  // The client shares this thread's queue.
    co_return {};
}

}  // namespace ferry::test
