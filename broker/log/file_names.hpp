#pragma once

#include <optional>
#include <string>

#include <fmt/core.h>

#include "broker/log/small_files.hpp"

// What lies in a partition's directory. Most files are named by an offset, in 20 digits, and a suffix.
namespace ferry::broker::file_names {

inline constexpr std::string_view log = ".log";
inline constexpr std::string_view offset_index = ".index";
inline constexpr std::string_view time_index = ".timeindex";
inline constexpr std::string_view transaction_index = ".txnindex";
inline constexpr std::string_view snapshot = ".snapshot";
inline constexpr std::string_view cleaned = ".cleaned";  // After another suffix, while compaction writes it.

inline constexpr std::string_view topic_id = "/partition.metadata";
inline constexpr std::string_view leader_epochs = "/leader-epoch-checkpoint";
inline constexpr std::string_view offsets = "/offsets-checkpoint";

inline constexpr std::size_t offset_digits = 20;

inline std::string path_at(const std::string& directory, std::int64_t offset, std::string_view suffix,
                           std::string_view second_suffix = {}) {
    return fmt::format("{}/{:020}{}{}", directory, offset, suffix, second_suffix);
}

// Nothing if the name has another form.
inline std::optional<std::int64_t> offset_in(std::string_view name, std::string_view suffix) {
    if (name.size() != offset_digits + suffix.size() || !name.ends_with(suffix)) {
        return std::nullopt;
    }
    return parse_whole_number(name.substr(0, offset_digits));
}

}  // namespace ferry::broker::file_names
