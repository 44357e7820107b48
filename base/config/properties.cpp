#include "base/config/properties.hpp"

#include <algorithm>
#include <charconv>

#include "base/text/encoding.hpp"

namespace ferry::config {
namespace {

constexpr std::string_view property_blanks = " \t\f";

void skip_blanks(std::string_view& text) {
    text.remove_prefix(std::min(text.find_first_not_of(property_blanks), text.size()));
}

// Without its indentation.
std::string_view take_line(std::string_view& text) {
    std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    skip_blanks(line);
    return line;
}

bool is_continued(std::string_view line) {
    return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
}

// All that follow each other, since two can be one character.
result<std::string> take_unicode_escapes(std::string_view& text) {
    std::u16string units;
    for (; text.starts_with("\\u"); text.remove_prefix(6)) {
        const std::string_view digits = text.substr(2, 4);
        std::uint16_t unit = 0;
        if (std::from_chars(digits.begin(), digits.end(), unit, 16).ptr - digits.begin() != 4) {
            return fail(error_kind::invalid,
                        "\\u must be followed by four hexadecimal digits. In a path, write / for \\");
        }
        units += static_cast<char16_t>(unit);
    }
    return utf8_of(units);
}

// Up to the first of `ends` that is not escaped.
result<std::string> take_unescaped(std::string_view& text, std::string_view ends, bool& lost_backslash) {
    constexpr std::string_view letters = "tnrf";
    constexpr std::string_view meanings = "\t\n\r\f";
    std::string plain;
    while (!text.empty() && !ends.contains(text.front())) {
        if (text.starts_with("\\u")) {
            TRY_ASSIGN(const std::string characters, take_unicode_escapes(text));
            plain += characters;
        } else if (text.front() == '\\' && text.size() > 1) {
            const std::size_t letter = letters.find(text[1]);
            plain += letter == std::string_view::npos ? text[1] : meanings[letter];
            lost_backslash |= !std::string_view{"tnrf\\=:#! "}.contains(text[1]);
            text.remove_prefix(2);
        } else {
            plain += text.front();
            text.remove_prefix(1);
        }
    }
    return plain;
}

result<property> parse_property(std::string_view line) {
    property entry;
    TRY_ASSIGN(entry.key, take_unescaped(line, "=: \t\f", entry.lost_backslash));
    skip_blanks(line);
    if (line.starts_with('=') || line.starts_with(':')) {
        line.remove_prefix(1);
        skip_blanks(line);
    }
    TRY_ASSIGN(entry.value, take_unescaped(line, "", entry.lost_backslash));
    return entry;
}

}  // namespace

result<std::vector<property>> parse_properties(std::string_view bytes) {
    const std::string decoded = decoded_if_marked(bytes).value_or(utf8_of(utf16_of_latin1(bytes)));
    std::vector<property> entries;
    int number = 0;
    for (std::string_view text = decoded; !text.empty();) {
        const int first_line = ++number;
        std::string_view part = take_line(text);
        if (part.starts_with('#') || part.starts_with('!')) {
            continue;
        }
        std::string line;
        for (; is_continued(part); ++number) {
            line += part.substr(0, part.size() - 1);
            part = take_line(text);
        }
        line += part;
        if (line.empty()) {
            continue;
        }
        result<property> entry = parse_property(line);
        if (!entry) {
            return fail(entry.error().within(std::to_string(first_line)));
        }
        entry->line = first_line;
        entries.push_back(*std::move(entry));
    }
    return entries;
}

}  // namespace ferry::config
