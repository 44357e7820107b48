#include "kafka/security/java_key_store.hpp"

#include <openssl/err.h>
#include <openssl/pkcs12.h>
#include <openssl/sha.h>
#include <openssl/x509.h>

#include "base/bytes.hpp"

namespace ferry::kafka {
namespace {

constexpr std::string_view jks_magic = "\xFE\xED\xFE\xED";
constexpr std::string_view jceks_magic = "\xCE\xCE\xCE\xCE";
constexpr std::uint32_t jks_version = 2;
constexpr std::uint32_t jks_key_entry = 1;
constexpr std::uint32_t jks_certificate_entry = 2;
constexpr std::string_view jks_digest_salt = "Mighty Aphrodite";
constexpr std::size_t sha1_bytes = SHA_DIGEST_LENGTH;

std::unexpected<error> damaged_jks() {
    ERR_clear_error();
    return fail(error_kind::malformed, "the JKS file is damaged or cut short");
}

class jks_cursor {
public:
    explicit jks_cursor(std::string_view content) : rest_{content} {}

    result<std::string_view> take(std::size_t size) {
        if (size > rest_.size()) {
            return damaged_jks();
        }
        const std::string_view taken = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return taken;
    }

    [[nodiscard]] std::size_t bytes_left() const { return rest_.size(); }

    template <class T>
    result<T> number() {
        TRY_ASSIGN(const std::string_view bytes, take(sizeof(T)));
        return load_big_endian<T>(as_bytes(bytes).data());
    }

    template <class Length>
    result<std::string_view> counted_bytes() {
        TRY_ASSIGN(const Length size, number<Length>());
        return take(size);
    }

    result<std::shared_ptr<X509>> certificate() {
        TRY(counted_bytes<std::uint16_t>());  // "X.509"
        TRY_ASSIGN(const std::string_view encoded, counted_bytes<std::uint32_t>());
        const std::uint8_t* from = as_bytes(encoded).data();
        X509* parsed = d2i_X509(nullptr, &from, static_cast<long>(encoded.size()));
        if (parsed == nullptr) {
            return damaged_jks();
        }
        return std::shared_ptr<X509>{parsed, X509_free};
    }

private:
    std::string_view rest_;
};

// SHA-1 of the password in UTF-16, and then the text.
std::string jks_digest(const std::string& password, std::string_view text) {
    std::string input;
    int size = 0;
    if (std::uint8_t* wide = OPENSSL_utf82uni(password.c_str(), -1, nullptr, &size)) {
        input = as_text({wide, static_cast<std::size_t>(size) - 2});  // Without its terminator.
        OPENSSL_free(wide);
    }
    input += text;
    std::string digest(sha1_bytes, '\0');
    SHA1(as_bytes(input).data(), input.size(), reinterpret_cast<std::uint8_t*>(digest.data()));
    return digest;
}

// Inside an EncryptedPrivateKeyInfo lie a salt, the key XORed with a chain of digests, and the key's digest.
result<std::shared_ptr<EVP_PKEY>> unlock_jks_key(std::string_view encoded, const std::string& password) {
    const std::uint8_t* from = as_bytes(encoded).data();
    const std::unique_ptr<X509_SIG, decltype(&X509_SIG_free)> wrapper{
        d2i_X509_SIG(nullptr, &from, static_cast<long>(encoded.size())), X509_SIG_free};
    if (!wrapper) {
        return damaged_jks();
    }
    const ASN1_OCTET_STRING* octets = nullptr;
    X509_SIG_get0(wrapper.get(), nullptr, &octets);
    const std::string_view locked =
        as_text({ASN1_STRING_get0_data(octets), static_cast<std::size_t>(ASN1_STRING_length(octets))});
    if (locked.size() <= 2 * sha1_bytes) {
        return damaged_jks();
    }

    std::string pad{locked.substr(0, sha1_bytes)};
    std::string plain{locked.substr(sha1_bytes, locked.size() - 2 * sha1_bytes)};
    for (std::size_t i = 0; i < plain.size(); ++i) {
        if (i % sha1_bytes == 0) {
            pad = jks_digest(password, pad);
        }
        plain[i] = static_cast<char>(plain[i] ^ pad[i % sha1_bytes]);
    }
    if (!locked.ends_with(jks_digest(password, plain))) {
        return fail(error_kind::denied, "the key's password is wrong or missing");
    }
    from = as_bytes(plain).data();
    EVP_PKEY* key = d2i_AutoPrivateKey(nullptr, &from, static_cast<long>(plain.size()));
    if (key == nullptr) {
        return damaged_jks();
    }
    return std::shared_ptr<EVP_PKEY>{key, EVP_PKEY_free};
}

struct jks_entry {
    std::string_view locked_key;  // Empty for a trusted certificate.
    certificate_list certificates;
};

result<jks_entry> read_jks_entry(jks_cursor& in) {
    jks_entry entry;
    TRY_ASSIGN(const std::uint32_t kind, in.number<std::uint32_t>());
    TRY(in.counted_bytes<std::uint16_t>());  // The alias.
    TRY(in.number<std::uint64_t>());         // When it was made.
    std::uint32_t count = 1;
    if (kind == jks_key_entry) {
        TRY_ASSIGN(entry.locked_key, in.counted_bytes<std::uint32_t>());
        TRY_ASSIGN(count, in.number<std::uint32_t>());
    } else if (kind != jks_certificate_entry) {
        return damaged_jks();
    }
    while (entry.certificates.size() < count) {
        TRY_ASSIGN(auto certificate, in.certificate());
        entry.certificates.push_back(std::move(certificate));
    }
    return entry;
}

}  // namespace

bool is_java_key_store(std::string_view content) {
    return content.starts_with(jks_magic) || content.starts_with(jceks_magic);
}

result<key_store> parse_java_key_store(std::string_view content, const store_passwords& passwords,
                                       store_use use) {
    jks_cursor in{content.substr(jks_magic.size())};
    TRY_ASSIGN(const std::uint32_t version, in.number<std::uint32_t>());
    if (!content.starts_with(jks_magic) || version != jks_version) {
        return fail(
            error_kind::malformed,
            "it is JCEKS, or a very old JKS. Convert it: keytool -importkeystore -deststoretype pkcs12");
    }
    std::vector<jks_entry> entries;
    TRY_ASSIGN(const std::uint32_t count, in.number<std::uint32_t>());
    while (entries.size() < count) {
        TRY_ASSIGN(jks_entry entry, read_jks_entry(in));
        entries.push_back(std::move(entry));
    }
    const std::string covered =
        std::string{jks_digest_salt}.append(content.substr(0, content.size() - in.bytes_left()));
    TRY_ASSIGN(const std::string_view digest, in.take(sha1_bytes));
    if (!passwords.store.empty() && jks_digest(passwords.store, covered) != digest) {
        return fail(error_kind::denied, "the password is wrong");
    }

    key_store store;
    for (jks_entry& entry : entries) {
        if (use == store_use::trust && !entry.certificates.empty()) {
            store.certificates.push_back(entry.certificates.front());
        } else if (use == store_use::identity && !entry.locked_key.empty()) {
            if (store.key) {
                return fail(error_kind::malformed, "it holds several keys. Keep one, with keytool -delete");
            }
            const std::string& password = passwords.key.empty() ? passwords.store : passwords.key;
            TRY_ASSIGN(store.key, unlock_jks_key(entry.locked_key, password));
            store.certificates = std::move(entry.certificates);
        }
    }
    return store;
}

}  // namespace ferry::kafka
