#pragma once

#include "kafka/security/key_store.hpp"

// JKS, which OpenSSL does not read.
namespace ferry::kafka {

bool is_java_key_store(std::string_view content);

// As in Java, an empty store password skips the check of the file's digest.
result<key_store> parse_java_key_store(std::string_view content, const store_passwords& passwords,
                                       store_use use);

}  // namespace ferry::kafka
