#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/async/task.hpp"
#include "base/io/environment.hpp"
#include "kafka/security/tls.hpp"

// Enough HTTP to ask an identity provider or a schema registry. It follows no redirect and uses no proxy.
namespace ferry::kafka {

inline constexpr std::size_t http_reply_bytes_max = 1 * mib;

struct web_address {
    bool secure = true;
    address server;
    std::string authority;  // As it was written.
    std::string target;     // The path and the query.

    // The error does not quote the text, which may hold a password.
    static result<web_address> parse(std::string_view url);
};

using form_fields = std::vector<std::pair<std::string, std::string>>;

// Escapes all but RFC 3986's unreserved characters.
std::string url_encoded(std::string_view text);
std::string url_encoded(const form_fields& fields);
// A % without two hex digits stays as it is.
std::string url_decoded(std::string_view text);

struct http_request {
    std::string url;
    std::optional<form_fields> form;  // Makes it a POST.
    std::string authorization;
    std::string ca_file;  // Empty: the system's roots.
    duration timeout = 10s;

    std::string method;        // In place of GET or POST.
    std::string content_type;  // Of `body`, which is in place of `form`.
    std::string body;
    std::shared_ptr<const tls_client> tls;  // In place of `ca_file`.
    std::size_t reply_bytes_max = http_reply_bytes_max;
};

struct http_reply {
    unsigned status = 0;
    std::string body;
};

task<result<http_reply>> fetch_url(environment& env, http_request request);

}  // namespace ferry::kafka
