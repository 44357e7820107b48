#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <openssl/types.h>

#include "base/error.hpp"

namespace ferry::kafka {

using certificate_list = std::vector<std::shared_ptr<X509>>;

struct key_store {
    std::shared_ptr<EVP_PKEY> key;  // Null if there is none, or it was not asked for.
    certificate_list certificates;  // With a key: its certificate, and then those above it.
};

enum class store_use : std::uint8_t { identity, trust };

struct store_passwords {
    std::string store;
    std::string key;  // Empty: the store's.
};

// PEM, PKCS#12 or JKS, told apart by content. Fails with `denied` for a wrong password, else `malformed`.
result<key_store> parse_key_store(std::string_view content, const store_passwords& passwords, store_use use);

}  // namespace ferry::kafka
