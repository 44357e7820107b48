#pragma once

#include <string>
#include <string_view>

#include <openssl/types.h>

#include "base/error.hpp"

// Both functions empty this thread's queue of OpenSSL errors.
namespace ferry::kafka {

// The first error in the queue, which is the most specific.
std::string take_openssl_reason();

// Why a call on this session failed, and what to do about it.
error take_tls_failure(const SSL& session, std::string_view host);

}  // namespace ferry::kafka
