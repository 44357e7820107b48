#pragma once

#include <cstddef>

// Where the fields of a batch's header start.
namespace ferry::kafka::batch_layout {

inline constexpr std::size_t base_offset = 0;
inline constexpr std::size_t length = 8;
inline constexpr std::size_t leader_epoch = 12;
inline constexpr std::size_t magic = 16;
inline constexpr std::size_t crc = 17;
inline constexpr std::size_t attributes = 21;  // The CRC covers everything from here.
inline constexpr std::size_t last_offset_delta = 23;
inline constexpr std::size_t base_timestamp = 27;
inline constexpr std::size_t max_timestamp = 35;
inline constexpr std::size_t producer_id = 43;
inline constexpr std::size_t producer_epoch = 51;
inline constexpr std::size_t base_sequence = 53;
inline constexpr std::size_t record_count = 57;

// Magic 0 and 1. Their CRC covers everything from the magic.
inline constexpr std::size_t old_crc = 12;
inline constexpr std::size_t old_attributes = 17;
inline constexpr std::size_t old_timestamp = 18;  // Magic 1 only.

constexpr std::size_t old_key_length(int magic_value) {
    return magic_value == 0 ? 18 : 26;
}

}  // namespace ferry::kafka::batch_layout
