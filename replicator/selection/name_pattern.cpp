#include "replicator/selection/name_pattern.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "base/invariant.hpp"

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

std::optional<std::string> name_pattern::replace(std::string_view name,
                                                 const std::string& replacement) const {
    std::vector<re2::StringPiece> groups(1 + expression_->NumberOfCapturingGroups());
    const int count = static_cast<int>(groups.size());
    std::string renamed;
    if (!expression_->Match({name.data(), name.size()}, 0, name.size(), re2::RE2::ANCHOR_BOTH, groups.data(),
                            count) ||
        !expression_->Rewrite(&renamed, replacement, groups.data(), count)) {
        return std::nullopt;
    }
    return renamed;
}

result<> name_pattern::check_replacement(const std::string& replacement) const {
    if (std::string problem; !expression_->CheckRewriteString(replacement, &problem)) {
        return fail(error_kind::invalid, "{}", problem);
    }
    const auto fits = [](char character) { return character == '\\' || is_topic_character(character); };
    if (replacement.empty() || !std::ranges::all_of(replacement, fits) || replacement.contains("\\\\")) {
        return fail(error_kind::invalid,
                    "must be letters, digits, dots, dashes and underscores, with \\1 for the first group");
    }
    return {};
}

std::vector<name_pattern> compile_patterns(const std::vector<std::string>& texts) {
    std::vector<name_pattern> patterns;
    for (const std::string& text : texts) {
        result<name_pattern> pattern = name_pattern::compile(text);
        INVARIANT(pattern.has_value(), "the loader refuses bad patterns");
        patterns.push_back(*std::move(pattern));
    }
    return patterns;
}

const name_pattern* first_match(const std::vector<name_pattern>& patterns, std::string_view name) {
    const auto found =
        std::ranges::find_if(patterns, [&](const name_pattern& pattern) { return pattern.matches(name); });
    return found == patterns.end() ? nullptr : &*found;
}

}  // namespace ferry::replicator
