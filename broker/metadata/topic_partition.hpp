#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace ferry::broker {

inline constexpr std::size_t topic_name_bytes_max = 249;

inline constexpr std::string_view offsets_topic = "__consumer_offsets";
inline constexpr std::string_view transactions_topic = "__transaction_state";

inline bool is_internal_topic(std::string_view name) {
    return name == offsets_topic || name == transactions_topic;
}

struct topic_partition {
    std::string topic;
    std::int32_t index = 0;

    // Also the name of its directory.
    [[nodiscard]] std::string text() const { return topic + '-' + std::to_string(index); }

    friend auto operator<=>(const topic_partition&, const topic_partition&) = default;
};

}  // namespace ferry::broker
