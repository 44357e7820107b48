#include "replicator/importing/java_patterns.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/text/words.hpp"
#include "replicator/selection/name_pattern.hpp"

namespace ferry::replicator::importing {
namespace {

// RE2 takes these without complaint, and means something else.
std::optional<std::string_view> silent_difference(const std::string& pattern) {
    std::string bare = pattern;
    RE2::GlobalReplace(&bare, R"(\\Q.*?(?:\\E|$)|\\[pPx]\{\w+\}|\\.)", "x");
    if (RE2::PartialMatch(bare, R"(\[[^\]]*(?:\[|&&))")) {
        return "RE2 lacks classes within a class. List the characters in one";
    }
    RE2::GlobalReplace(&bare, R"(\[[^\]]*\]|\{\d+(?:,\d*)?\})", "x");
    if (bare.contains('{')) {
        return "invalid: MirrorMaker 2 splits the list at every comma, also in {n,m}. Write the repeats out "
               "with ?";
    }
    return std::nullopt;
}

// Java joins the entries with |, so a group or a flag can reach from one into the next.
bool stands_alone(const std::string& entry) {
    return name_pattern::compile(entry) && !entry.contains('{') &&
           !RE2::PartialMatch(entry, R"(\(\?[a-z-]+\))");
}

}  // namespace

std::optional<std::vector<std::string>> read_pattern_list(const key_reader& keys, const std::string& name) {
    if (!keys.has(name)) {
        return std::nullopt;
    }
    if (!keys.can_be_plain(name)) {
        keys.note(name,
                  "a reference stands for one pattern, so put | between its entries in place of commas");
        return comma_separated(keys.text(name).value_or(""));
    }
    std::vector<std::string> entries = comma_separated(keys.plain(name).value_or(""));
    if (!std::ranges::all_of(entries, stands_alone)) {
        entries = {fmt::format("{}", fmt::join(entries, "|"))};
    }
    for (std::string& entry : entries) {
        // Java's named groups, which RE2 writes in Python's way.
        RE2::GlobalReplace(&entry, R"(\(\?<([A-Za-z]))", R"((?P<\1)");
        if (entry.contains(' ') && RE2::GlobalReplace(&entry, R"(\\? )", R"(\\x20)") > 0) {
            keys.note(name,
                      "an entry has a space in it, and matches only names that do. Entries need commas "
                      "between them");
        }
        if (RE2::PartialMatch(entry, "[^ -~]")) {
            keys.note(name, "an entry has a character that no topic's name has, such as a no-break space");
        }
        if (const result<name_pattern> compiled = name_pattern::compile(entry); !compiled) {
            keys.refuse(name, fmt::format("{}. RE2 lacks lookarounds, back-references and possessive "
                                          "repeats. To leave names out, list them in the excludes",
                                          compiled.error().message));
            return std::nullopt;
        }
        if (const std::optional<std::string_view> difference = silent_difference(entry)) {
            keys.refuse(name, fmt::format("\"{}\": {}", entry, *difference));
            return std::nullopt;
        }
    }
    return entries;
}

std::string quoted_pattern(std::string_view text) {
    std::string pattern{text};
    RE2::GlobalReplace(&pattern, R"([^\w-])", R"(\\\0)");
    return pattern;
}

void let_excludes_win(std::vector<std::string>& includes, const std::vector<std::string>& excludes) {
    for (std::string& include : includes) {
        const result<name_pattern> pattern = name_pattern::compile(include);
        const auto rules_it_out = [&](const std::string& exclude) {
            const result<name_pattern> other = name_pattern::compile(exclude);
            return !other || exclude.contains("${") || other->matches(*pattern->literal());
        };
        if (pattern && pattern->literal() && std::ranges::any_of(excludes, rules_it_out)) {
            include = fmt::format("(?:{})", include);
        }
    }
}

}  // namespace ferry::replicator::importing
