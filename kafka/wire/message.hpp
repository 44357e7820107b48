#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "kafka/wire/error_code.hpp"
#include "kafka/wire/record_set.hpp"
#include "kafka/wire/uuid.hpp"

// What the generated structs are made of.
namespace ferry::kafka::wire {

class reader;
class writer;

inline constexpr std::int16_t no_version = INT16_MAX;

struct message_info {
    std::string_view name;
    std::int16_t key;  // -1 for data that is not a request.
    std::int16_t oldest;
    std::int16_t newest;
    std::int16_t flexible_since;  // From here on, lengths are compact and structs end in tagged fields.

    [[nodiscard]] constexpr bool has(std::int16_t version) const {
        return oldest <= version && version <= newest;
    }
    [[nodiscard]] constexpr bool is_flexible(std::int16_t version) const { return version >= flexible_since; }
};

struct field_info {
    std::string_view name;
    std::int16_t since = 0;
    std::int16_t until = no_version;
    std::int16_t null_since = 0;
    std::int16_t tag = -1;

    [[nodiscard]] constexpr bool is_in(std::int16_t version) const {
        return since <= version && version <= until;
    }
    [[nodiscard]] constexpr bool is_tagged() const { return tag >= 0; }
};

}  // namespace ferry::kafka::wire
