#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace ferry::config {

// For a configuration file, and for each file that it refers to.
inline constexpr std::size_t file_bytes_max = 1 * mib;

// What a configuration can refer to.
struct surroundings {
    std::function<std::optional<std::string>(const std::string& name)> variable;
    std::function<result<std::string>(const std::string& path)> file;
};

// This process's environment variables and files. Pipes can be read too.
surroundings process_surroundings();

// A relative path is taken from the folder of `file`.
std::string path_beside(const std::string& file, const std::string& path);

// Replaces each ${env:NAME}, ${file:PATH} and ${properties:PATH:KEY} in a value of `file`; $${ gives a plain
// ${. What is put in is not searched again, and a file loses its last line break. What does not exist is
// `not_found`.
result<std::string> expand_references(std::string_view text, const std::string& file,
                                      const surroundings& around);

// The path, if the value is one ${file:PATH} and nothing else.
std::optional<std::string> sole_file_reference(std::string_view text, const std::string& file);

std::string without_last_line_break(std::string content);

}  // namespace ferry::config
