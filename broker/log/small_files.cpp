#include "broker/log/small_files.hpp"

#include <array>
#include <charconv>

namespace ferry::broker {
namespace {

// The largest of them is a segment's list of aborted transactions, which is smaller than the segment.
constexpr std::uint64_t small_file_bytes_max = 512 * mib;

}  // namespace

result<std::optional<std::string>> read_small_file(disk& files, const std::string& path) {
    auto opened = files.open(path, open_mode::existing);
    if (!opened && opened.error().kind == error_kind::not_found) {
        return std::nullopt;
    }
    TRY_ASSIGN(const auto handle, std::move(opened));
    TRY_ASSIGN(const std::uint64_t size, handle->size());
    if (size > small_file_bytes_max) {
        return fail(error_kind::too_large, "{} has {} bytes, over the limit of {}", path, size,
                    small_file_bytes_max);
    }
    std::string contents(size, '\0');
    TRY(handle->read_exactly_at(0, {reinterpret_cast<std::uint8_t*>(contents.data()), size}));
    return contents;
}

result<> replace_small_file(disk& files, const std::string& path, std::string_view contents) {
    const std::string draft = path + ".tmp";
    TRY_ASSIGN(const auto handle, files.open(draft, open_mode::create_empty));
    TRY(handle->write_at(0, std::array{as_bytes(contents)}));
    TRY(handle->sync());
    return files.rename(draft, path);
}

std::optional<std::string_view> value_on_line(std::string_view contents, std::string_view key) {
    while (!contents.empty()) {
        const std::string_view line = contents.substr(0, contents.find('\n'));
        if (line.starts_with(key)) {
            return line.substr(key.size());
        }
        contents.remove_prefix(std::min(line.size() + 1, contents.size()));
    }
    return std::nullopt;
}

std::optional<std::int64_t> parse_whole_number(std::string_view text) {
    std::int64_t number = 0;
    const auto [end, problem] = std::from_chars(text.begin(), text.end(), number);
    return problem == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

}  // namespace ferry::broker
