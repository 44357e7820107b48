#include "kafka/wire/error_code.hpp"

#include <algorithm>
#include <array>

namespace ferry::kafka {
namespace {

struct known_error {
    error_code code;
    std::string_view name;
    bool retriable;
};

constexpr auto known_errors = std::to_array<known_error>({
#define KAFKA_ERROR(code, name, text, retriable) {error_code::name, text, retriable},
#include "kafka/wire/error_codes.inc"
#undef KAFKA_ERROR
});

const known_error* find_known(error_code code) {
    const auto* found = std::ranges::find(known_errors, code, &known_error::code);
    return found == known_errors.end() ? nullptr : found;
}

error_kind kind_of(error_code code) {
    switch (code) {
        case error_code::topic_authorization_failed:
        case error_code::group_authorization_failed:
        case error_code::cluster_authorization_failed:
        case error_code::transactional_id_authorization_failed:
        case error_code::sasl_authentication_failed: return error_kind::denied;
        case error_code::unsupported_version:
        case error_code::unsupported_for_message_format: return error_kind::unsupported;
        case error_code::unknown_topic_or_partition:
        case error_code::unknown_topic_id: return error_kind::not_found;
        default: return error_kind::refused;
    }
}

}  // namespace

std::string name_of(error_code code) {
    const known_error* known = find_known(code);
    return known != nullptr ? std::string{known->name} : fmt::format("error {}", std::to_underlying(code));
}

bool is_retriable(error_code code) {
    const known_error* known = find_known(code);
    return known != nullptr && known->retriable;
}

error to_error(error_code code, std::string_view detail) {
    constexpr std::size_t detail_length_max = 500;
    std::string message = name_of(code);
    if (!detail.empty()) {
        message += fmt::format(" ({})", detail.substr(0, detail_length_max));
    }
    return {kind_of(code), std::move(message), std::to_underlying(code)};
}

}  // namespace ferry::kafka
