// JKS, which we parse ourselves, and the way from PEM to a key store. PKCS#12 is OpenSSL's.
#include <openssl/pem.h>
#include <openssl/x509.h>

#include "kafka/security/key_store.hpp"
#include "kafka/wire/writer.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace ferry::fuzz {
namespace {

template <class Write>
std::string written_by(Write write) {
    const std::unique_ptr<BIO, decltype(&BIO_free)> memory{BIO_new(BIO_s_mem()), BIO_free};
    write(memory.get());
    std::string bytes(BIO_ctrl_pending(memory.get()), '\0');
    BIO_read(memory.get(), bytes.data(), static_cast<int>(bytes.size()));
    return bytes;
}

std::shared_ptr<X509> certificate_for(EVP_PKEY* key) {
    std::shared_ptr<X509> certificate{X509_new(), X509_free};
    X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0);
    X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 0);
    X509_set_pubkey(certificate.get(), key);
    X509_sign(certificate.get(), key, nullptr);
    return certificate;
}

// With one entry. A key in it is locked with an unknown password.
std::string java_key_store(const std::string& certificate, bool has_key) {
    using namespace std::string_literals;
    const std::string locked_key = "\x30\x47\x30\x03\x06\x01\x2a\x04\x40"s + std::string(0x40, 'k');
    kafka::wire::writer out{0, false};
    for (const std::uint32_t word : {0xFEEDFEEDU, 2U, 1U, has_key ? 1U : 2U}) {
        out.integer(word);
    }
    out.string("alias");
    out.integer<std::int64_t>(0);
    if (has_key) {
        out.bytes(shared_bytes::copy_of(locked_key));
        out.integer<std::int32_t>(1);
    }
    out.string("X.509");
    out.bytes(shared_bytes::copy_of(certificate));
    return std::string{as_text(out.flatten().view())} + std::string(SHA_DIGEST_LENGTH, 'd');
}

}  // namespace

bool run_key_stores(byte_view input) {
    const auto identity =
        kafka::parse_key_store(as_text(input), {.key = "secret"}, kafka::store_use::identity);
    const auto trust = kafka::parse_key_store(as_text(input), {}, kafka::store_use::trust);
    return identity || trust;
}

seed_list key_store_seeds() {
    const std::array<std::uint8_t, 32> secret{1};
    const std::shared_ptr<EVP_PKEY> key{
        EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, secret.data(), secret.size()), EVP_PKEY_free};
    const std::shared_ptr<X509> certificate = certificate_for(key.get());
    const std::string der = written_by([&](BIO* out) { i2d_X509_bio(out, certificate.get()); });
    const std::string pem = written_by([&](BIO* out) {
        PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
        PEM_write_bio_X509(out, certificate.get());
    });
    return {java_key_store(der, false), java_key_store(der, true), pem};
}

}  // namespace ferry::fuzz
