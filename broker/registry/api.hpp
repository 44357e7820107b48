#pragma once

#include "base/http/server.hpp"
#include "broker/registry/catalog.hpp"

namespace ferry::broker::registry {

// Confluent's REST API, without I/O.

// With its numbers. The first three digits are the HTTP status.
enum class api_code : std::int32_t {
    bad_request = 400,
    unauthorized = 401,
    no_such_path = 404,
    incompatible = 409,
    wrong_content_type = 415,
    no_subject = 40401,
    no_version = 40402,
    no_schema = 40403,
    subject_is_deleted = 40404,
    subject_is_not_deleted = 40405,
    version_is_deleted = 40406,
    version_is_not_deleted = 40407,
    no_own_compatibility = 40408,
    no_own_mode = 40409,
    invalid_schema = 42201,
    invalid_version = 42202,
    invalid_compatibility = 42203,
    invalid_mode = 42204,
    not_permitted = 42205,
    is_referred_to = 42206,
    invalid_subject = 42208,
    schema_too_large = 42209,
    store_failed = 50001,
};

struct api_error {
    api_code code{};
    std::string message;

    [[nodiscard]] http::response response() const;
};

template <class T = void>
using api_result = std::expected<T, api_error>;

template <class... Args>
std::unexpected<api_error> refuse(api_code code, fmt::format_string<Args...> text, Args&&... args) {
    return std::unexpected{api_error{code, fmt::vformat(text, fmt::make_format_args(args...))}};
}

// A request, with the catalog that answers it.
struct call {
    [[nodiscard]] bool has_flag(const std::string& name) const;
    [[nodiscard]] std::string parameter(const std::string& name) const;

    // These refuse an empty result.
    [[nodiscard]] api_result<std::vector<const stored_version*>> versions(bool with_deleted) const;
    [[nodiscard]] api_result<const stored_version*> named_version(bool with_deleted) const;
    [[nodiscard]] api_result<> check_is_writable() const;

    const catalog& held;
    std::string subject;
    std::string number;  // An id, a version or `latest`.
    std::map<std::string, std::string> query;
    json body;
};

// The reply holds once the changes are stored.
struct decision {
    json reply;
    std::vector<change> changes;
    std::optional<std::string> raw_reply;
};

using answer = api_result<decision>;

answer decide(const catalog& held, const http::request& asked);

// reading.cpp
answer get_schema(const call& asked);
answer get_schema_text(const call& asked);
answer list_uses(const call& asked);
answer list_users(const call& asked);
answer list_schemas(const call& asked);
answer list_subjects(const call& asked);
answer list_versions(const call& asked);
answer get_version(const call& asked);
answer get_version_text(const call& asked);
answer list_referrers(const call& asked);

// registering.cpp
answer register_schema(const call& asked);
answer look_up_schema(const call& asked);
answer test_compatibility(const call& asked);

// upkeep.cpp
answer delete_subject(const call& asked);
answer delete_version(const call& asked);
answer get_compatibility(const call& asked);
answer set_compatibility(const call& asked);
answer clear_compatibility(const call& asked);
answer get_mode(const call& asked);
answer set_mode(const call& asked);
answer clear_mode(const call& asked);

}  // namespace ferry::broker::registry
