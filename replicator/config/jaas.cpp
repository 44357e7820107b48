#include "replicator/config/jaas.hpp"

#include <algorithm>
#include <optional>

#include "base/text/words.hpp"

namespace ferry::replicator {
namespace {

// Splits as Java's StreamTokenizer does.
class jaas_scanner {
public:
    explicit jaas_scanner(std::string_view text) : rest_{text} {}

    bool take(char sign) {
        skip_comments();
        const bool found = rest_.starts_with(sign);
        rest_.remove_prefix(found ? 1 : 0);
        return found;
    }

    bool at_end() {
        skip_comments();
        return rest_.empty();
    }

    std::optional<std::string> take_text() {
        if (take('"')) {
            return take_quoted('"');
        }
        if (take('\'')) {
            return take_quoted('\'');
        }
        std::size_t length = 0;
        while (length < rest_.size() && !std::string_view{" \t\r\n=;\"'"}.contains(rest_[length])) {
            ++length;
        }
        const std::string word{rest_.substr(0, length)};
        rest_.remove_prefix(length);
        return word.empty() ? std::nullopt : std::optional{word};
    }

private:
    void skip_comments() {
        for (rest_ = trimmed(rest_); rest_.starts_with("//") || rest_.starts_with("/*");
             rest_ = trimmed(rest_)) {
            const std::string_view closing = rest_.starts_with("//") ? "\n" : "*/";
            const std::size_t end = rest_.find(closing, 2);
            rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + closing.size());
        }
    }

    std::optional<std::string> take_quoted(char quote) {
        std::string text;
        while (!rest_.empty()) {
            const char next = take_character();
            if (next == quote) {
                return text;
            }
            text += next == '\\' && !rest_.empty() ? take_escaped() : next;
        }
        return std::nullopt;
    }

    char take_escaped() {
        constexpr std::string_view letters = "abfnrtv";
        constexpr std::string_view meanings = "\a\b\f\n\r\t\v";
        const auto is_octal = [](char digit) { return digit >= '0' && digit <= '7'; };
        const char first = take_character();
        if (!is_octal(first)) {
            return letters.contains(first) ? meanings[letters.find(first)] : first;
        }
        int value = first - '0';
        for (int more = first <= '3' ? 2 : 1; more > 0 && !rest_.empty() && is_octal(rest_.front()); --more) {
            value = value * 8 + (take_character() - '0');
        }
        return static_cast<char>(value);
    }

    char take_character() {
        const char first = rest_.front();
        rest_.remove_prefix(1);
        return first;
    }

    std::string_view rest_;
};

std::unexpected<error> bad_jaas(std::string_view cause) {
    return fail(error_kind::invalid, R"(the JAAS entry {}. Write it as: MODULE required name="value" ...;)",
                cause);
}

}  // namespace

result<jaas_entry> parse_jaas(std::string_view text) {
    jaas_scanner words{text};
    jaas_entry entry{.module = words.take_text().value_or("")};
    const std::string flag = lower_case(words.take_text().value_or(""));
    if (flag != "required" && flag != "requisite" && flag != "sufficient" && flag != "optional") {
        return bad_jaas("does not start with a module and a flag");
    }
    while (!words.take(';')) {
        if (words.at_end()) {
            return bad_jaas(
                "has no semicolon at its end. If it has more lines, each must end in a backslash");
        }
        const std::optional<std::string> name = words.take_text();
        const std::optional<std::string> value = name && words.take('=') ? words.take_text() : std::nullopt;
        if (!value) {
            return bad_jaas("has an option without a value, or a quote that is not closed");
        }
        entry.options[*name] = *value;
    }
    if (!words.at_end()) {
        return bad_jaas("goes on after its semicolon");
    }
    return entry;
}

}  // namespace ferry::replicator
