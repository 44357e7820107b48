#pragma once

#include <optional>

#include "base/io/disk.hpp"

// Files that are read and written whole. None of these syncs the directory.
namespace ferry::broker {

// Nothing if the file is missing.
result<std::optional<std::string>> read_small_file(disk& files, const std::string& path);

// A crash leaves the old contents or the new.
result<> replace_small_file(disk& files, const std::string& path, std::string_view contents);

// The value on the line that starts with `key`, which includes its separator.
std::optional<std::string_view> value_on_line(std::string_view contents, std::string_view key);

// Nothing unless all of the text is a number.
std::optional<std::int64_t> parse_whole_number(std::string_view text);

}  // namespace ferry::broker
