#include "replicator/config/name_family.hpp"

#include <algorithm>

#include <re2/re2.h>

namespace ferry::replicator {
namespace {

std::optional<std::string> spelt_out_by(std::string_view pattern) {
    const result<name_pattern> compiled = name_pattern::compile(pattern);
    return compiled ? compiled->literal() : std::nullopt;
}

name_family family_matching(const std::string& pattern) {
    if (std::optional<std::string> name = spelt_out_by(pattern)) {
        return {*std::move(name), true};
    }
    std::string lowest;
    std::string highest;
    if (!re2::RE2{pattern, re2::RE2::Quiet}.PossibleMatchRange(&lowest, &highest, topic_name_length_max)) {
        return {};
    }
    return {{lowest.begin(), std::ranges::mismatch(lowest, highest).in1}, false};
}

}  // namespace

bool name_family::overlaps(const name_family& other) const {
    return stem == other.stem || (!exact && other.stem.starts_with(stem)) ||
           (!other.exact && stem.starts_with(other.stem));
}

std::string name_family::text() const {
    return exact ? stem : stem + "*";
}

flow_settings without_renames(flow_settings flow) {
    flow.renames.clear();
    return flow;
}

family_filter::family_filter(const flow_settings& flow)
    : selector_{without_renames(flow)}, separator_{flow.separator} {
    for (const std::string& pattern : flow.topics) {
        includes_.push_back(family_matching(pattern));
    }
    for (const std::string_view pattern : flow.exclude_topics) {
        if (pattern == ".*") {
            excluded_stems_.emplace_back();
        } else if (pattern.ends_with(".*")) {
            if (auto stem = spelt_out_by(pattern.substr(0, pattern.size() - 2))) {
                excluded_stems_.push_back(*std::move(stem));
            }
        }
    }
    if (flow.naming == topic_naming::prefix) {
        target_mark_ = flow.separator + flow.target.alias + flow.separator;
    }
}

bool family_filter::excludes_all(const std::string& stem) const {
    return (target_mark_ && (separator_ + stem).contains(*target_mark_)) ||
           std::ranges::any_of(excluded_stems_,
                               [&](const std::string& each) { return stem.starts_with(each); });
}

std::vector<family_filter::copied> family_filter::copies_of(const name_family& names) const {
    std::vector<copied> copies;
    for (const name_family& include : includes_) {
        if (!include.overlaps(names)) {
            continue;
        }
        const name_family& narrower =
            names.exact || (!include.exact && names.stem.size() > include.stem.size()) ? names : include;
        if (narrower.exact ? selector_.select(narrower.stem).selected : !excludes_all(narrower.stem)) {
            copies.push_back({{selector_.target_name(narrower.stem), narrower.exact}, include.exact});
        }
    }
    return copies;
}

name_family family_filter::originals_of(const name_family& copies) const {
    return {copies.stem.substr(selector_.target_name("").size()), copies.exact};
}

}  // namespace ferry::replicator
