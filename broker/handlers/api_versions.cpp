#include "kafka/wire/api_versions.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "broker/handlers/login_services.hpp"

namespace ferry::broker {
namespace {

struct feature_level {
    std::string_view name;
    std::int16_t level;
};

// Clients turn on KIP-848 and KIP-890 by these.
constexpr std::array<feature_level, 2> feature_levels{{{"group.version", 1}, {"transaction.version", 2}}};

// KIP-511: letters and digits, with dots and dashes between them.
bool is_software_name(std::string_view text) {
    const auto is_plain = [](unsigned char each) { return std::isalnum(each) != 0; };
    return !text.empty() && is_plain(text.front()) && is_plain(text.back()) &&
           std::ranges::all_of(text, [&](char each) { return is_plain(each) || each == '.' || each == '-'; });
}

wire::api_versions::response handle_api_versions(handler_registry& handlers, request_context& context,
                                                 const wire::api_versions::request& request) {
    if (context.version() >= 3 && !(is_software_name(request.client_software_name) &&
                                    is_software_name(request.client_software_version))) {
        return {.error_code = error_code::invalid_request};
    }
    wire::api_versions::response response{.finalized_features_epoch = 0};
    for (const auto& [key, entry] : handlers.entries()) {
        const api_options& served = entry.options;
        response.api_keys.push_back({key, served.advertised_oldest.value_or(served.oldest), served.newest});
    }
    for (const auto& [name, level] : feature_levels) {
        response.supported_features.push_back({std::string{name}, level, level});
        response.finalized_features.push_back({std::string{name}, level, level});
    }
    return response;
}

}  // namespace

void serve_api_versions(handler_registry& handlers) {
    handlers.add({.oldest = 0, .newest = 4}, handlers, handle_api_versions);
}

}  // namespace ferry::broker
