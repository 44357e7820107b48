#pragma once

#include "broker/log/log_config.hpp"
#include "broker/log/log_contents.hpp"

namespace ferry::broker {

// Reads a log's directory, and checks every batch behind the last snapshot.
//
// Only a torn tail is cut: bad bytes at the end of the last segment, with no sound batch behind them. Any
// other damage gives `malformed`, and the segments stay as they are.
result<log_contents> recover_log(file_cache& cache, const std::string& directory, const log_config& config,
                                 std::int64_t now_ms);

// The offsets-checkpoint file.
std::string encode_offsets(std::int64_t start_offset, std::int64_t cleaned_offset);

// Says where the damage is, and what the operator can do.
error describe_damage(const segment& where, std::uint64_t position, const error& cause);

}  // namespace ferry::broker
