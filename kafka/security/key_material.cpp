#include "kafka/security/key_material.hpp"

#include <algorithm>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>

#include "base/config/references.hpp"
#include "kafka/security/tls_errors.hpp"

namespace ferry::kafka {
namespace {

struct store_source {
    std::string path;
    config::secret store_password;
    config::secret key_password;
    std::string_view password_keys;  // As the configuration calls them.
    config::secret pem;              // If there is any, `path` is only its name.
};

// In a Java properties file, PEM has spaces or nothing where its lines end.
std::string with_pem_lines(std::string_view text) {
    constexpr std::string_view dashes = "-----";
    std::string mended;
    for (bool in_label = false; !text.empty(); in_label = !in_label) {
        std::string part{text.substr(0, text.find(dashes))};
        text.remove_prefix(std::min(part.size() + dashes.size(), text.size()));
        if (in_label) {
            mended += fmt::format("{0}{1}{0}\n", dashes, part);
        } else if (part.contains(':')) {  // The headers of a key that is encrypted in the old way.
            mended += part.substr(part.find_first_not_of("\r\n"));
        } else {
            std::erase_if(part, [](char each) { return each <= ' '; });
            for (std::size_t at = 0; at < part.size(); at += 64) {
                mended += part.substr(at, 64) + '\n';
            }
        }
    }
    return mended;
}

result<key_store> open_store(const store_source& source, store_use use) {
    store_passwords passwords;
    TRY_ASSIGN(passwords.store, source.store_password.reveal());
    TRY_ASSIGN(passwords.key, source.key_password.reveal());
    TRY_ASSIGN(const std::string content,
               source.pem.empty() ? config::process_surroundings().file(source.path) : source.pem.reveal());
    result<key_store> store =
        parse_key_store(source.pem.empty() ? content : with_pem_lines(content), passwords, use);
    if (!store && store.error().kind == error_kind::denied) {
        store.error().message += fmt::format(". Check {}", source.password_keys);
    }
    return store ? store : fail(store.error().within("cannot load " + source.path));
}

result<key_store> read_store(const store_source& source, store_use use) {
    result<key_store> store = open_store(source, use);
    if (!store) {
        store.error().kind = error_kind::invalid;
    }
    return store;
}

template <class Write>
std::string text_written_by(Write write) {
    const std::unique_ptr<BIO, decltype(&BIO_free)> output{BIO_new(BIO_s_mem()), BIO_free};
    write(output.get());
    char* text = nullptr;
    const long size = BIO_get_mem_data(output.get(), &text);
    return size > 0 ? std::string{text, static_cast<std::size_t>(size)} : std::string{};
}

std::string pem_of(const certificate_list& certificates) {
    return text_written_by([&](BIO* output) {
        for (const auto& certificate : certificates) {
            PEM_write_bio_X509(output, certificate.get());
        }
    });
}

}  // namespace

result<key_store> read_identity(const tls_settings& settings) {
    if (settings.certificate_file.empty() != settings.key_file.empty()) {
        return fail(error_kind::invalid, "tls.certificate and tls.key go together. Set both, or neither");
    }
    if (!settings.has_identity()) {
        return key_store{};
    }
    const bool in_one_file = settings.key_file.empty() && settings.key_pem.empty();
    std::string key_file = in_one_file ? settings.keystore_file : settings.key_file;
    std::string certificate_file = in_one_file ? settings.keystore_file : settings.certificate_file;
    if (!settings.key_pem.empty()) {
        key_file = "tls.key_pem";
        certificate_file = "tls.certificate_pem";
    }
    const store_source source{key_file, settings.keystore_password, settings.key_password,
                              in_one_file ? "tls.keystore_password and tls.key_password" : "tls.key_password",
                              settings.key_pem};
    TRY_ASSIGN(key_store identity, read_store(source, store_use::identity));
    if (!in_one_file) {
        TRY_ASSIGN(key_store chain,
                   read_store({certificate_file, {}, {}, "that it is PEM", settings.certificate_pem},
                              store_use::trust));
        identity.certificates = std::move(chain.certificates);
    }
    if (!identity.key) {
        return fail(error_kind::invalid, "{} holds no private key. A trust store belongs in tls.ca",
                    key_file);
    }
    if (identity.certificates.empty()) {
        return fail(error_kind::invalid, "{} holds no certificate", certificate_file);
    }
    if (X509_check_private_key(identity.certificates.front().get(), identity.key.get()) != 1) {
        ERR_clear_error();
        return fail(error_kind::invalid, "the key {} does not belong to the certificate {}", key_file,
                    certificate_file);
    }
    return identity;
}

result<certificate_list> read_trusted(const tls_settings& settings) {
    const std::string name = settings.ca_pem.empty() ? settings.ca_file : "tls.ca_pem";
    TRY_ASSIGN(
        key_store store,
        read_store({name, settings.ca_password, {}, "tls.ca_password", settings.ca_pem}, store_use::trust));
    if (store.certificates.empty()) {
        return fail(error_kind::invalid, "{} holds no certificate. Set tls.ca to the CA's", name);
    }
    return std::move(store.certificates);
}

result<> load_identity(SSL_CTX& context, const tls_settings& settings) {
    TRY_ASSIGN(const key_store identity, read_identity(settings));
    if (!identity.key) {
        return {};
    }
    bool taken = SSL_CTX_use_certificate(&context, identity.certificates.front().get()) == 1 &&
                 SSL_CTX_use_PrivateKey(&context, identity.key.get()) == 1;
    for (std::size_t i = 1; taken && i < identity.certificates.size(); ++i) {
        taken = SSL_CTX_add1_chain_cert(&context, identity.certificates[i].get()) == 1;
    }
    if (!taken) {
        return fail(error_kind::invalid, "OpenSSL refuses the certificate in {}{}: {}. Issue a stronger one",
                    settings.certificate_file, settings.keystore_file, take_openssl_reason());
    }
    return {};
}

result<> load_trusted(SSL_CTX& context, const tls_settings& settings) {
    TRY_ASSIGN(const certificate_list trusted, read_trusted(settings));
    // As in a Java trust store, an intermediate or the peer's own certificate may be the anchor.
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(&context), X509_V_FLAG_PARTIAL_CHAIN);
    for (const auto& certificate : trusted) {
        if (X509_STORE_add_cert(SSL_CTX_get_cert_store(&context), certificate.get()) != 1) {
            return fail(error_kind::invalid, "cannot load {}: {}", settings.ca_file, take_openssl_reason());
        }
    }
    return {};
}

std::string fingerprint_of_files(const tls_settings& settings) {
    std::string all;
    for (const std::string& path :
         {settings.ca_file, settings.certificate_file, settings.key_file, settings.keystore_file}) {
        all += path.empty() ? "" : config::process_surroundings().file(path).value_or("");
        all += '\0';
    }
    for (const auto& kept : {settings.ca_password, settings.key_password, settings.keystore_password,
                             settings.ca_pem, settings.certificate_pem, settings.key_pem}) {
        all += kept.reveal().value_or("") + '\0';
    }
    std::string digest(SHA256_DIGEST_LENGTH, '\0');
    SHA256(as_bytes(all).data(), all.size(), reinterpret_cast<std::uint8_t*>(digest.data()));
    return digest;
}

result<pem_texts> read_as_pem(const tls_settings& settings) {
    pem_texts texts;
    if (!settings.ca_file.empty()) {
        TRY_ASSIGN(const certificate_list trusted, read_trusted(settings));
        texts.trusted = pem_of(trusted);
    }
    TRY_ASSIGN(const key_store identity, read_identity(settings));
    if (identity.key) {
        texts.certificates = pem_of(identity.certificates);
        texts.key = text_written_by([&](BIO* output) {
            PEM_write_bio_PrivateKey(output, identity.key.get(), nullptr, nullptr, 0, nullptr, nullptr);
        });
    }
    return texts;
}

std::string subject_of(const X509& certificate) {
    return text_written_by([&](BIO* output) {
        // Java leaves UTF-8 unescaped too.
        X509_NAME_print_ex(output, X509_get_subject_name(&certificate), 0,
                           XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB);
    });
}

}  // namespace ferry::kafka
