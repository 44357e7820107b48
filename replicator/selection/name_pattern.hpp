#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace re2 {
class RE2;
}

namespace ferry::replicator {

// An RE2 expression that must match a whole name.
class name_pattern {
public:
    static result<name_pattern> compile(std::string_view text);

    [[nodiscard]] bool matches(std::string_view name) const;
    // If it matches: the replacement, with \1 to \9 for its groups.
    [[nodiscard]] std::optional<std::string> replace(std::string_view name,
                                                     const std::string& replacement) const;
    [[nodiscard]] result<> check_replacement(const std::string& replacement) const;
    [[nodiscard]] const std::string& text() const;
    // The name, if the pattern only spells one out. Its dots may be escaped or not.
    [[nodiscard]] const std::optional<std::string>& literal() const { return literal_; }

private:
    explicit name_pattern(std::shared_ptr<const re2::RE2> expression);

    std::shared_ptr<const re2::RE2> expression_;
    std::optional<std::string> literal_;
};

// For patterns that the loader has checked.
std::vector<name_pattern> compile_patterns(const std::vector<std::string>& texts);
const name_pattern* first_match(const std::vector<name_pattern>& patterns, std::string_view name);

// Whether Kafka allows the character in a topic's name.
bool is_topic_character(char character);

}  // namespace ferry::replicator
