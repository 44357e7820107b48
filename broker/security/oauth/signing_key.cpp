#include "broker/security/oauth/signing_key.hpp"

#include <algorithm>
#include <array>

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>

#include "base/bytes.hpp"
#include "base/text/base64.hpp"
#include "broker/security/oauth/json_object.hpp"

namespace ferry::broker {
namespace {

constexpr int rsa_bits_min = 2048;

struct token_algorithm {
    std::string_view name;
    std::string_view family;
    const char* digest;
};

// RFC 7518.
constexpr std::array<token_algorithm, 9> token_algorithms{{
    {"RS256", "RSA", "SHA256"},
    {"RS384", "RSA", "SHA384"},
    {"RS512", "RSA", "SHA512"},
    {"PS256", "RSA", "SHA256"},
    {"PS384", "RSA", "SHA384"},
    {"PS512", "RSA", "SHA512"},
    {"ES256", "P-256", "SHA256"},
    {"ES384", "P-384", "SHA384"},
    {"ES512", "P-521", "SHA512"},
}};

template <class T>
using openssl_owned = std::unique_ptr<T, void (*)(T*)>;

openssl_owned<BIGNUM> big_number(std::string_view bytes) {
    return {BN_bin2bn(as_bytes(bytes).data(), static_cast<int>(bytes.size()), nullptr), BN_free};
}

std::string binary_field(const nlohmann::json& object, const std::string& name) {
    return from_base64url(text_field(object, name)).value_or("");
}

// Null if the numbers make no key.
std::shared_ptr<EVP_PKEY> build_public_key(const char* type, OSSL_PARAM_BLD& numbers) {
    const openssl_owned<OSSL_PARAM> parameters{OSSL_PARAM_BLD_to_param(&numbers), OSSL_PARAM_free};
    const openssl_owned<EVP_PKEY_CTX> maker{EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr),
                                            EVP_PKEY_CTX_free};
    EVP_PKEY* key = nullptr;
    if (EVP_PKEY_fromdata_init(maker.get()) == 1) {
        EVP_PKEY_fromdata(maker.get(), &key, EVP_PKEY_PUBLIC_KEY, parameters.get());
    }
    ERR_clear_error();
    return {key, EVP_PKEY_free};
}

std::shared_ptr<EVP_PKEY> rsa_key_from(const nlohmann::json& entry) {
    const openssl_owned<OSSL_PARAM_BLD> numbers{OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free};
    const auto modulus = big_number(binary_field(entry, "n"));
    const auto exponent = big_number(binary_field(entry, "e"));
    OSSL_PARAM_BLD_push_BN(numbers.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get());
    OSSL_PARAM_BLD_push_BN(numbers.get(), OSSL_PKEY_PARAM_RSA_E, exponent.get());
    const bool is_sound = BN_num_bits(modulus.get()) >= rsa_bits_min && BN_num_bits(exponent.get()) > 1;
    return is_sound ? build_public_key("RSA", *numbers) : nullptr;
}

std::shared_ptr<EVP_PKEY> curve_key_from(const nlohmann::json& entry, const std::string& curve) {
    const openssl_owned<OSSL_PARAM_BLD> numbers{OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free};
    const std::string point = '\x04' + binary_field(entry, "x") + binary_field(entry, "y");  // Uncompressed.
    OSSL_PARAM_BLD_push_utf8_string(numbers.get(), OSSL_PKEY_PARAM_GROUP_NAME, curve.c_str(), 0);
    OSSL_PARAM_BLD_push_octet_string(numbers.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(), point.size());
    return build_public_key("EC", *numbers);
}

// A token has the two numbers side by side, and OpenSSL wants them in DER.
std::string curve_signature_in_der(std::string_view signature) {
    const openssl_owned<ECDSA_SIG> pair{ECDSA_SIG_new(), ECDSA_SIG_free};
    const std::size_t half = signature.size() / 2;
    ECDSA_SIG_set0(pair.get(), big_number(signature.substr(0, half)).release(),
                   big_number(signature.substr(half)).release());
    std::string encoded(std::max(i2d_ECDSA_SIG(pair.get(), nullptr), 0), '\0');
    auto* into = reinterpret_cast<std::uint8_t*>(encoded.data());
    i2d_ECDSA_SIG(pair.get(), &into);
    return encoded;
}

}  // namespace

bool signing_key::verifies(std::string_view claimed_algorithm, std::string_view text,
                           std::string_view signature) const {
    const auto* const chosen = std::ranges::find(token_algorithms, claimed_algorithm, &token_algorithm::name);
    if (chosen == token_algorithms.end() || chosen->family != family ||
        (!algorithm.empty() && algorithm != claimed_algorithm)) {
        return false;
    }
    const std::string encoded = family == "RSA" ? std::string{signature} : curve_signature_in_der(signature);
    const openssl_owned<EVP_MD_CTX> check{EVP_MD_CTX_new(), EVP_MD_CTX_free};
    EVP_PKEY_CTX* options = nullptr;
    bool fine = EVP_DigestVerifyInit_ex(check.get(), &options, chosen->digest, nullptr, nullptr,
                                        material.get(), nullptr) == 1;
    if (fine && claimed_algorithm.starts_with("PS")) {
        fine = EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING) == 1 &&
               EVP_PKEY_CTX_set_rsa_pss_saltlen(options, RSA_PSS_SALTLEN_DIGEST) == 1;
    }
    fine = fine && EVP_DigestVerify(check.get(), as_bytes(encoded).data(), encoded.size(),
                                    as_bytes(text).data(), text.size()) == 1;
    ERR_clear_error();
    return fine;
}

result<std::vector<signing_key>> parse_key_set(std::string_view json) {
    const nlohmann::json entries = parse_json_object(json)["keys"];
    if (!entries.is_array() || entries.size() > signing_keys_max) {
        return fail(error_kind::malformed, "it is not a JSON object with a list of up to {} `keys`",
                    signing_keys_max);
    }
    std::vector<signing_key> keys;
    for (const nlohmann::json& entry : entries) {
        const std::string type = text_field(entry, "kty");
        signing_key key{text_field(entry, "kid"), type, text_field(entry, "alg")};
        if (type == "RSA") {
            key.material = rsa_key_from(entry);
        } else if (type == "EC") {
            key.family = text_field(entry, "crv");
            key.material = curve_key_from(entry, key.family);
        }
        if (key.material && (!entry.contains("use") || text_field(entry, "use") == "sig")) {
            keys.push_back(std::move(key));
        }
    }
    return keys;
}

}  // namespace ferry::broker
