#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "base/time.hpp"

// What the log's lines look like, and which are left out. There is no I/O here.
namespace ferry::log {

enum class format : std::uint8_t { text, json };

void set_format(format chosen);

struct event {
    level severity{};
    std::string message;       // Printable.
    std::int64_t repeats = 0;  // Not 0 if this stands for that many events that were left out.

    friend bool operator==(const event&, const event&) = default;
};

// With its line break.
std::string line_of(const event& what, wall_time when, format style);

// Lets a message through once, and then counts it. While it keeps coming, one line a period gives the count.
class repeat_filter {
public:
    static constexpr duration period = 30s;
    // While this many different ones are being counted, others pass unfiltered.
    static constexpr std::size_t messages_max = 1024;

    [[nodiscard]] bool admits(const event& what, instant now);
    // The counts whose period has ended by then.
    std::vector<event> take_counts(instant now);

private:
    struct tally {
        level severity{};
        instant period_began;
        std::int64_t left_out = 0;
    };

    std::map<std::string, tally> tallies_;
};

}  // namespace ferry::log
