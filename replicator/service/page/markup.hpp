#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace ferry::replicator {

// HTML or SVG. The only way from a text to markup is html(), which escapes it, so a name from a cluster stays
// text wherever it is put.
class markup {
public:
    markup() = default;

    [[nodiscard]] const std::string& text() const { return text_; }
    [[nodiscard]] bool empty() const { return text_.empty(); }

    markup& operator+=(const markup& more) {
        text_ += more.text_;
        return *this;
    }

private:
    template <std::size_t Size, class... Values>
    friend markup html(const char (&pattern)[Size], const Values&... values);  // NOLINT(*-avoid-c-arrays)

    static const std::string& piece(const markup& inner) { return inner.text_; }
    static std::string piece(std::string_view plain);
    static auto piece(std::integral auto number) { return number; }
    static double piece(double number) { return number; }

    std::string text_;
};

// Fills in a literal in fmt's syntax.
template <std::size_t Size, class... Values>
markup html(const char (&pattern)[Size], const Values&... values) {  // NOLINT(*-avoid-c-arrays)
    markup filled;
    filled.text_ = fmt::format(fmt::runtime(pattern), markup::piece(values)...);
    return filled;
}

inline std::string markup::piece(std::string_view plain) {
    std::string escaped;
    for (const char each : plain) {
        switch (each) {
            case '&': escaped += "&amp;"; break;
            case '<': escaped += "&lt;"; break;
            case '>': escaped += "&gt;"; break;
            case '"': escaped += "&quot;"; break;
            case '\'': escaped += "&#39;"; break;
            default: escaped += each;
        }
    }
    return escaped;
}

}  // namespace ferry::replicator
