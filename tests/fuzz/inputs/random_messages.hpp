#pragma once

#include <vector>

#include "kafka/wire/codec.hpp"
#include "tests/simulation/world/dice.hpp"

namespace ferry::fuzz {

// The name that random messages use most, so that they meet each other's topics and groups.
inline constexpr const char* common_name = "t";

// One of the generated messages, without its type.
struct message_kind {
    const kafka::wire::message_info* info;
    std::string_view role;  // request, response, or the part of a stored record.
    shared_bytes (*sample)(simulation::dice& chance, std::int16_t version);
    bool (*sample_reads_back)(simulation::dice& chance, std::int16_t version);
    result<shared_bytes> (*read_and_write)(shared_bytes bytes, std::int16_t version);
};

const std::vector<message_kind>& message_kinds();

}  // namespace ferry::fuzz
