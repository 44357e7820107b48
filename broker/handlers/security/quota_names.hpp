#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "broker/metadata/user_settings.hpp"

// What quotas are called on the wire.
namespace ferry::broker {

struct quota_part_name {
    std::string_view name;
    quota_part quota_entity::* part;
};

inline constexpr std::array<quota_part_name, 2> quota_part_names{
    {{"user", &quota_entity::user}, {"client-id", &quota_entity::client_id}}};

// In the order of quota_kind.
inline constexpr std::array<std::string_view, 3> quota_keys{"producer_byte_rate", "consumer_byte_rate",
                                                            "request_percentage"};

constexpr std::string_view quota_key_of(quota_kind kind) {
    return quota_keys.at(std::to_underlying(kind));
}

}  // namespace ferry::broker
