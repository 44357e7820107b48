#pragma once

#include "base/bytes.hpp"

namespace ferry::kafka {

std::uint32_t crc32c(byte_view bytes);

// The CRC of a message after its first bytes were XORed with `difference`, with `bytes_after` more behind
// them. Besides being cheap, this keeps damage elsewhere detectable, which recomputing would hide.
std::uint32_t patch_crc32c(std::uint32_t crc, byte_view difference, std::uint32_t bytes_after);

}  // namespace ferry::kafka
