#pragma once

#include <functional>

#include "base/async/event_loop.hpp"
#include "base/async/task.hpp"
#include "broker/log/segment_log.hpp"

namespace ferry::broker {

// Calls `visit` on the loop for each batch between the offsets, after checking its CRC.
task<result<>> replay_log(event_loop& loop, std::shared_ptr<segment_log> log, std::int64_t offset,
                          std::int64_t offset_end, std::function<result<>(const kafka::batch_view&)> visit);

}  // namespace ferry::broker
