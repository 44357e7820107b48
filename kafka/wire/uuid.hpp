#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ferry::kafka {

// A topic's or a cluster's id. All zeros means that there is none.
struct uuid {
    std::array<std::uint8_t, 16> bytes{};

    // Kafka's form: 22 characters of URL-safe base64.
    [[nodiscard]] std::string text() const;
    static std::optional<uuid> parse(std::string_view text);

    [[nodiscard]] bool known() const { return *this != uuid{}; }
    friend auto operator<=>(const uuid&, const uuid&) = default;
};

}  // namespace ferry::kafka
