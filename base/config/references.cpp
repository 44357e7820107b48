#include "base/config/references.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <system_error>

#include "base/config/properties.hpp"

namespace ferry::config {
namespace {

result<std::string> read_whole_file(const std::string& path) {
    const auto close = [](std::FILE* open) { std::fclose(open); };
    const std::unique_ptr<std::FILE, decltype(close)> file{std::fopen(path.c_str(), "rbe"), close};
    std::string content;
    std::array<char, 4 * kib> block{};
    while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
        content.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
        if (content.size() > file_bytes_max) {
            return fail(error_kind::too_large, "{} is larger than the limit of {} bytes; check the path",
                        path, file_bytes_max);
        }
    }
    if (!file || std::ferror(file.get()) != 0) {
        return fail(error_kind::not_found, "cannot read {}: {}", path,
                    std::generic_category().message(errno));
    }
    return content;
}

result<std::string> look_up_property(const std::string& path, std::string_view key,
                                     const surroundings& around) {
    TRY_ASSIGN(const std::string content, around.file(path));
    const result<std::vector<property>> entries = parse_properties(content);
    if (!entries) {
        return fail(error_kind::invalid, "{}:{}", path, entries.error().message);
    }
    const auto last = std::ranges::find(entries->rbegin(), entries->rend(), key, &property::key);
    if (last == entries->rend()) {
        return fail(error_kind::not_found, "{} has no key {}", path, key);
    }
    return last->value;
}

result<std::string> look_up(std::string_view reference, const std::string& file, const surroundings& around) {
    const std::string name{reference.substr(reference.find(':') + 1)};
    if (reference.starts_with("env:") && !name.empty()) {
        if (std::optional<std::string> value = around.variable(name)) {
            return *std::move(value);
        }
        return fail(error_kind::not_found, "the environment variable {} is not set", name);
    }
    if (reference.starts_with("file:") && !name.empty()) {
        TRY_ASSIGN(std::string content, around.file(path_beside(file, name)));
        return without_last_line_break(std::move(content));
    }
    if (const std::size_t colon = name.rfind(':');
        reference.starts_with("properties:") && colon != std::string::npos) {
        return look_up_property(path_beside(file, name.substr(0, colon)), name.substr(colon + 1), around);
    }
    return fail(error_kind::invalid,
                "a reference is ${{env:NAME}}, ${{file:PATH}} or ${{properties:PATH:KEY}}; write $${{ for a "
                "plain ${{");
}

}  // namespace

surroundings process_surroundings() {
    const auto variable = [](const std::string& name) -> std::optional<std::string> {
        const char* const value = std::getenv(name.c_str());
        return value == nullptr ? std::nullopt : std::optional<std::string>{value};
    };
    return {variable, read_whole_file};
}

std::string path_beside(const std::string& file, const std::string& path) {
    return std::filesystem::path{file}.parent_path() / path;
}

result<std::string> expand_references(std::string_view text, const std::string& file,
                                      const surroundings& around) {
    std::string expanded;
    while (!text.empty()) {
        if (text.starts_with("$${")) {
            expanded += "${";
            text.remove_prefix(3);
        } else if (text.starts_with("${")) {
            const std::size_t end = text.find('}');
            const std::string_view reference = end == std::string_view::npos ? "" : text.substr(2, end - 2);
            TRY_ASSIGN(const std::string value, look_up(reference, file, around));
            expanded += value;
            text.remove_prefix(end + 1);
        } else {
            expanded += text.front();
            text.remove_prefix(1);
        }
        if (expanded.size() > file_bytes_max) {
            return fail(error_kind::too_large, "the value is over the limit of {} bytes", file_bytes_max);
        }
    }
    return expanded;
}

std::optional<std::string> sole_file_reference(std::string_view text, const std::string& file) {
    constexpr std::string_view opening = "${file:";
    if (!text.starts_with(opening) || text.find('}') != text.size() - 1) {
        return std::nullopt;
    }
    return path_beside(file, std::string{text.substr(opening.size(), text.size() - opening.size() - 1)});
}

std::string without_last_line_break(std::string content) {
    if (content.ends_with('\n')) {
        content.resize(content.size() - (content.ends_with("\r\n") ? 2 : 1));
    }
    return content;
}

}  // namespace ferry::config
