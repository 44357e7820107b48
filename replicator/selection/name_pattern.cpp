#include "replicator/selection/name_pattern.hpp"

#include <re2/re2.h>

namespace ferry::replicator {
namespace {

std::optional<std::string> spelled_out_name(std::string_view pattern) {
    if (pattern.starts_with('^')) {
        pattern.remove_prefix(1);
    }
    if (pattern.ends_with('$')) {
        pattern.remove_suffix(1);
    }
    std::string name;
    for (; !pattern.empty(); pattern.remove_prefix(1)) {
        if (pattern.starts_with("\\.") || pattern.starts_with("\\-")) {
            pattern.remove_prefix(1);
        }
        if (!is_topic_character(pattern.front())) {
            return std::nullopt;
        }
        name += pattern.front();
    }
    return name;
}

}  // namespace

bool is_topic_character(char character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           (character >= '0' && character <= '9') || character == '.' || character == '_' || character == '-';
}

name_pattern::name_pattern(std::shared_ptr<const re2::RE2> expression)
    : expression_{std::move(expression)}, literal_{spelled_out_name(expression_->pattern())} {}

result<name_pattern> name_pattern::compile(std::string_view text) {
    auto expression = std::make_shared<const RE2>(std::string{text}, RE2::Quiet);
    if (!expression->ok()) {
        return fail(error_kind::invalid, "\"{}\" is not an RE2 pattern ({}){}", text, expression->error(),
                    text.starts_with('*') ? "; write .* for any text" : "");
    }
    return name_pattern{std::move(expression)};
}

bool name_pattern::matches(std::string_view name) const {
    return RE2::FullMatch({name.data(), name.size()}, *expression_);
}

const std::string& name_pattern::text() const {
    return expression_->pattern();
}

}  // namespace ferry::replicator
