#include "kafka/security/scram_hash.hpp"

#include <algorithm>

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "base/bytes.hpp"
#include "base/invariant.hpp"

namespace ferry::kafka {
namespace {

std::uint8_t* writable_bytes(std::string& text) {
    return reinterpret_cast<std::uint8_t*>(text.data());
}

}  // namespace

scram_hash scram_hash::sha256() {
    return scram_hash{EVP_sha256()};
}

scram_hash scram_hash::sha512() {
    return scram_hash{EVP_sha512()};
}

std::size_t scram_hash::size() const {
    return EVP_MD_get_size(digest_);
}

std::string scram_hash::of(std::string_view text) const {
    std::string sum(size(), '\0');
    const int status = EVP_Digest(text.data(), text.size(), writable_bytes(sum), nullptr, digest_, nullptr);
    INVARIANT(status == 1, "OpenSSL offers SHA-2");
    return sum;
}

std::string scram_hash::hmac(std::string_view key, std::string_view text) const {
    std::string code(size(), '\0');
    const std::uint8_t* written = HMAC(digest_, key.data(), static_cast<int>(key.size()),
                                       as_bytes(text).data(), text.size(), writable_bytes(code), nullptr);
    INVARIANT(written != nullptr, "OpenSSL offers HMAC");
    return code;
}

result<std::string> scram_hash::salted(std::string_view password, std::string_view salt,
                                       int iterations) const {
    std::string key(size(), '\0');
    const int status = PKCS5_PBKDF2_HMAC(password.data(), static_cast<int>(password.size()),
                                         as_bytes(salt).data(), static_cast<int>(salt.size()), iterations,
                                         digest_, static_cast<int>(key.size()), writable_bytes(key));
    if (status != 1) {
        return fail(error_kind::denied, "OpenSSL refuses the SCRAM salt; in FIPS mode it needs 16 bytes");
    }
    return key;
}

std::string masked_with(std::string key, std::string_view signature) {
    INVARIANT(key.size() == signature.size(), "a key and a signature come from the same hash");
    std::ranges::transform(key, signature, key.begin(), std::bit_xor<char>{});
    return key;
}

bool same_secret(std::string_view left, std::string_view right) {
    return left.size() == right.size() && CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

std::string_view take_scram_attribute(std::string_view& message, char name) {
    if (!message.starts_with(std::string{name, '='})) {
        return {};
    }
    const std::string_view attribute = message.substr(0, message.find(','));
    message.remove_prefix(std::min(attribute.size() + 1, message.size()));
    return attribute.substr(2);
}

}  // namespace ferry::kafka
