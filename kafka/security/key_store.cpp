#include "kafka/security/key_store.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/provider.h>

#include "base/bytes.hpp"
#include "kafka/security/java_key_store.hpp"
#include "kafka/security/tls_errors.hpp"

namespace ferry::kafka {
namespace {

std::unique_ptr<BIO, decltype(&BIO_free)> reading_from(std::string_view content) {
    return {BIO_new_mem_buf(content.data(), static_cast<int>(content.size())), BIO_free};
}

// Without this, OpenSSL would ask on the terminal.
int give_key_password(char* into, int size, int /*for_writing*/, void* password) {
    return static_cast<int>(static_cast<std::string*>(password)->copy(into, size));
}

result<key_store> parse_pem_store(std::string_view content, std::string password, store_use use) {
    key_store store;
    const auto input = reading_from(content);
    while (X509* next = PEM_read_bio_X509_AUX(input.get(), nullptr, give_key_password, &password)) {
        store.certificates.emplace_back(next, X509_free);
    }
    if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
        return fail(error_kind::malformed, "a certificate is damaged ({})", take_openssl_reason());
    }
    ERR_clear_error();
    if (use == store_use::trust || !content.contains("PRIVATE KEY-----")) {
        return store;
    }
    EVP_PKEY* key =
        PEM_read_bio_PrivateKey(reading_from(content).get(), nullptr, give_key_password, &password);
    if (key == nullptr) {
        const std::string reason = take_openssl_reason();
        if (content.contains("ENCRYPTED")) {
            return fail(error_kind::denied, "the key is encrypted, and the password is wrong or missing");
        }
        return fail(error_kind::malformed, "the key is damaged ({})", reason);
    }
    store.key.reset(key, EVP_PKEY_free);
    return store;
}

result<key_store> parse_pkcs12_store(std::string_view content, const std::string& password) {
    const std::unique_ptr<PKCS12, decltype(&PKCS12_free)> file{
        d2i_PKCS12_bio(reading_from(content).get(), nullptr), PKCS12_free};
    if (!file) {
        ERR_clear_error();
        return fail(error_kind::malformed, "it is neither PEM, PKCS#12 nor JKS");
    }
    EVP_PKEY* key = nullptr;
    X509* own = nullptr;
    STACK_OF(X509)* others = nullptr;
    const auto open = [&] { return PKCS12_parse(file.get(), password.c_str(), &key, &own, &others) == 1; };
    if (!open()) {
        const bool wrong_password = ERR_GET_REASON(ERR_peek_last_error()) == PKCS12_R_MAC_VERIFY_FAILURE;
        ERR_clear_error();
        if (wrong_password) {
            return fail(error_kind::denied, "the password is wrong or missing");
        }
        // Java 8 and OpenSSL 1 encrypt certificates with RC2. No TLS cipher comes from this provider.
        static const OSSL_PROVIDER* const legacy = OSSL_PROVIDER_try_load(nullptr, "legacy", 1);
        if (legacy == nullptr || !open()) {
            return fail(error_kind::malformed, "its contents do not open ({})", take_openssl_reason());
        }
    }
    key_store store;
    if (key != nullptr) {
        store.key.reset(key, EVP_PKEY_free);
    }
    if (own != nullptr) {
        store.certificates.emplace_back(own, X509_free);
    }
    for (int i = 0; i < sk_X509_num(others); ++i) {
        store.certificates.emplace_back(sk_X509_value(others, i), X509_free);
    }
    sk_X509_free(others);
    return store;
}

}  // namespace

result<key_store> parse_key_store(std::string_view content, const store_passwords& passwords, store_use use) {
    ERR_clear_error();
    if (is_java_key_store(content)) {
        return parse_java_key_store(content, passwords, use);
    }
    if (content.contains("-----BEGIN ")) {
        return parse_pem_store(content, passwords.key.empty() ? passwords.store : passwords.key, use);
    }
    return parse_pkcs12_store(content, passwords.store);
}

}  // namespace ferry::kafka
