#pragma once

#include <cstdint>
#include <string>

#include "ferry/v1/replicator.pb.h"

namespace ferry::replicator {

enum class status_detail : std::uint8_t { topics, partitions };

// For people: what `ferry status` prints. Trouble comes last, where a terminal still shows it.
std::string status_text(const v1::GetStatusResponse& status, status_detail detail);

}  // namespace ferry::replicator
