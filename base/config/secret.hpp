#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"

namespace ferry::config {

// A password or a token. It cannot be formatted, so it reaches no message by accident.
class secret {
public:
    secret() = default;
    secret(std::string text) : text_{std::move(text)} {}
    secret(const char* text) : text_{text} {}
    static secret in_file(std::string path);

    // Blocks. A file is read afresh each time, so it can be replaced while ferry runs.
    [[nodiscard]] result<std::string> reveal() const;
    [[nodiscard]] bool empty() const { return text_.empty() && file_.empty(); }
    // Empty unless it is kept in a file.
    [[nodiscard]] const std::string& file() const { return file_; }

    friend bool operator==(const secret&, const secret&) = default;

private:
    std::string text_;
    std::string file_;
};

inline constexpr std::string_view hidden_secret = "(hidden)";

// For a peer's words, which may quote what it was sent.
std::string hiding(std::string_view revealed, std::string text);

}  // namespace ferry::config
