#include "base/text/quantities.hpp"

#include <array>
#include <charconv>
#include <optional>
#include <span>

namespace ferry {
namespace {

struct unit {
    std::string_view name;
    std::int64_t factor;
};

// Largest first, and the preferred spelling before the others.
constexpr std::array<unit, 5> time_units{
    {{"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}}};
constexpr std::array<unit, 10> size_units{{{"TiB", 1LL << 40},
                                           {"GiB", 1 << 30},
                                           {"MiB", 1 << 20},
                                           {"KiB", 1 << 10},
                                           {"", 1},
                                           {"B", 1},
                                           {"KB", 1000},
                                           {"MB", 1'000'000},
                                           {"GB", 1'000'000'000},
                                           {"TB", 1'000'000'000'000}}};

std::optional<std::int64_t> parse_scaled(std::string_view text, std::span<const unit> units,
                                         std::int64_t highest) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    const result<std::int64_t> count = parse_integer(text.substr(0, digits));
    std::string_view name = text.substr(digits);
    name.remove_prefix(name.starts_with(' ') ? 1 : 0);
    for (const unit& each : units) {
        if (count && each.name == name && *count <= highest / each.factor) {
            return *count * each.factor;
        }
    }
    return std::nullopt;
}

std::string scaled_text(std::int64_t amount, std::span<const unit> units) {
    const unit* exact = units.data();
    while (exact->factor > 1 && (amount == 0 || amount % exact->factor != 0)) {
        ++exact;
    }
    return fmt::format("{}{}", amount / exact->factor, exact->name);
}

// Takes the fixed-width fields of a timestamp from the front of a text.
struct time_scanner {
    std::string_view rest;
    bool good = true;

    bool skip(std::string_view any_of) {
        const bool found = !rest.empty() && any_of.contains(rest.front());
        rest.remove_prefix(found ? 1 : 0);
        return found;
    }

    [[nodiscard]] bool at_digit() const { return !rest.empty() && rest[0] >= '0' && rest[0] <= '9'; }

    int field(int digits, int highest, std::string_view separator = {}) {
        int value = 0;
        for (int i = 0; i < digits && (good = good && at_digit()); ++i) {
            value = value * 10 + (rest[0] - '0');
            rest.remove_prefix(1);
        }
        good = good && value <= highest && (separator.empty() || skip(separator));
        return value;
    }

    std::chrono::minutes hours_and_minutes() {
        const std::chrono::hours hours{field(2, 23, ":")};
        return hours + std::chrono::minutes{field(2, 59)};
    }

    std::chrono::milliseconds time_of_day_in_utc() {
        std::chrono::milliseconds time = hours_and_minutes();
        time += std::chrono::seconds{skip(":") ? field(2, 60) : 0};
        if (skip(".")) {
            for (int weight = 100; good && at_digit(); weight /= 10) {
                time += std::chrono::milliseconds{field(1, 9) * weight};
            }
        }
        if (skip("+")) {
            return time - hours_and_minutes();
        }
        if (skip("-")) {
            return time + hours_and_minutes();
        }
        good = good && skip("Zz");
        return time;
    }
};

}  // namespace

result<std::int64_t> parse_integer(std::string_view text) {
    std::int64_t value = 0;
    const auto [end, problem] = std::from_chars(text.begin(), text.end(), value);
    if (problem != std::errc{} || end != text.end()) {
        return fail(error_kind::invalid, "expected a whole number");
    }
    return value;
}

result<duration> parse_duration(std::string_view text) {
    constexpr std::int64_t century_millis = 100 * 365 * time_units.front().factor;
    if (const auto millis = parse_scaled(text, time_units, century_millis)) {
        return std::chrono::milliseconds{*millis};
    }
    return fail(error_kind::invalid, "expected a duration with its unit, like 250ms, 30s, 5m, 2h or 7d");
}

std::string duration_text(duration span) {
    return scaled_text(to_millis(span), time_units);
}

result<std::uint64_t> parse_size(std::string_view text) {
    if (const auto bytes = parse_scaled(text, size_units, INT64_MAX)) {
        return *bytes;
    }
    return fail(error_kind::invalid, "expected a size, like 4096, 512KiB, 64MiB or 2GiB");
}

std::string size_text(std::uint64_t bytes) {
    return scaled_text(static_cast<std::int64_t>(bytes), size_units);
}

result<wall_time> parse_time(std::string_view text) {
    time_scanner scan{text};
    const std::chrono::year year{scan.field(4, 9999, "-")};
    const int month = scan.field(2, 12, "-");
    const std::chrono::year_month_day date = year / month / scan.field(2, 31);
    const std::chrono::milliseconds time = scan.skip("Tt ") ? scan.time_of_day_in_utc() : 0ms;
    if (!scan.good || !scan.rest.empty() || !date.ok() || year < std::chrono::year{1970}) {
        return fail(error_kind::invalid,
                    "expected a time since 1970 with its zone, like 2025-03-01T08:30:00Z, or a date");
    }
    return std::chrono::sys_days{date} + time;
}

std::string time_text(wall_time moment) {
    const auto midnight = std::chrono::floor<std::chrono::days>(moment);
    const std::chrono::year_month_day date{midnight};
    const std::chrono::hh_mm_ss time{moment - midnight};
    const std::int64_t millis = time.subseconds().count();
    return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z", int{date.year()}, unsigned{date.month()},
                       unsigned{date.day()}, time.hours().count(), time.minutes().count(),
                       time.seconds().count(), millis == 0 ? "" : fmt::format(".{:03}", millis));
}

}  // namespace ferry
