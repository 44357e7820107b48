#include "base/log.hpp"

#include <array>
#include <utility>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/text/printable.hpp"

namespace ferry::log {
namespace {

spdlog::logger& logger() {
    static spdlog::logger instance = [] {
        spdlog::logger created{"ferry", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
        created.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %-7l %v", spdlog::pattern_time_type::utc);
        return created;
    }();
    return instance;
}

spdlog::level::level_enum to_spdlog(level severity) {
    constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                spdlog::level::err};
    return levels.at(std::to_underlying(severity));
}

}  // namespace

void set_level(level lowest) {
    logger().set_level(to_spdlog(lowest));
}

void write(level severity, fmt::string_view text, fmt::format_args args) {
    if (logger().should_log(to_spdlog(severity))) {
        const std::string line = printable(fmt::vformat(text, args));
        logger().log(to_spdlog(severity), spdlog::string_view_t{line});
    }
}

}  // namespace ferry::log
