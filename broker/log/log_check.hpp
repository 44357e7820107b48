#pragma once

#include "broker/log/segment_log.hpp"

namespace ferry::broker {

// Checks the CRCs of a log's batches, a piece at a time. Start-up reads only what follows the last snapshot;
// this finds damage in the rest before a consumer does.
class log_check {
public:
    static constexpr std::size_t step_bytes = 8 * mib;

    log_check(std::shared_ptr<segment_log> log, std::int64_t offset_end)
        : log_{std::move(log)}, offset_end_{offset_end} {}

    // Blocks. False once all is checked; `malformed` at the first damage.
    result<bool> step();
    [[nodiscard]] std::uint64_t bytes_checked() const { return bytes_checked_; }

private:
    std::shared_ptr<segment_log> log_;
    std::int64_t offset_end_;
    std::int64_t next_offset_ = 0;
    std::uint64_t bytes_checked_ = 0;
};

}  // namespace ferry::broker
