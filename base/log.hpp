#pragma once

#include <cstdint>

#include <fmt/core.h>

// One line per event on standard error. Control characters are escaped, so a name that came from a
// cluster cannot forge a line. Never log secrets or record contents.
namespace ferry::log {

enum class level : std::uint8_t { debug, info, warning, error };

void set_level(level lowest);
void write(level severity, fmt::string_view text, fmt::format_args args);

template <class... Args>
void debug(fmt::format_string<Args...> text, Args&&... args) {
    write(level::debug, text, fmt::make_format_args(args...));
}

template <class... Args>
void info(fmt::format_string<Args...> text, Args&&... args) {
    write(level::info, text, fmt::make_format_args(args...));
}

template <class... Args>
void warning(fmt::format_string<Args...> text, Args&&... args) {
    write(level::warning, text, fmt::make_format_args(args...));
}

template <class... Args>
void error(fmt::format_string<Args...> text, Args&&... args) {
    write(level::error, text, fmt::make_format_args(args...));
}

}  // namespace ferry::log
