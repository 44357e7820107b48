#include "broker/metadata/acl_table.hpp"

#include <algorithm>

namespace ferry::broker {

void acl_table::add(const acl& rule) {
    size_ += sections_[{rule.resource, rule.pattern}][rule.name].insert(rule).second ? 1 : 0;
}

void acl_table::remove(const acl& rule) {
    rules_by_name& named = sections_[{rule.resource, rule.pattern}];
    rule_set& rules = named[rule.name];
    size_ -= rules.erase(rule);
    if (rules.empty()) {
        named.erase(rule.name);
    }
}

bool acl_table::contains(const acl& rule) const {
    const rules_by_name& named = section(rule.resource, rule.pattern);
    const auto found = named.find(rule.name);
    return found != named.end() && found->second.contains(rule);
}

std::vector<acl> acl_table::matching(const acl_filter& filter) const {
    std::vector<acl> found;
    for (const auto& [kind, named] : sections_) {
        const bool by_exact_name = filter.name && filter.pattern != acl_pattern::match;
        auto [next, end] =
            by_exact_name ? named.equal_range(*filter.name) : std::pair{named.begin(), named.end()};
        for (; next != end; ++next) {
            std::ranges::copy_if(next->second, std::back_inserter(found),
                                 [&](const acl& rule) { return filter.matches(rule); });
        }
    }
    return found;
}

std::vector<const acl_table::rule_set*> acl_table::covering(acl_resource resource,
                                                            std::string_view name) const {
    std::vector<const rule_set*> found;
    const rules_by_name& literals = section(resource, acl_pattern::literal);
    for (const std::string_view key : {name, acl_wildcard}) {
        if (const auto rules = literals.find(key); rules != literals.end()) {
            found.push_back(&rules->second);
        }
    }

    // The last key up to the name is one of its prefixes, or else shows how long the next one can be.
    const rules_by_name& prefixes = section(resource, acl_pattern::prefixed);
    for (auto above = prefixes.upper_bound(name); above != prefixes.begin() && !name.empty();
         above = prefixes.upper_bound(name)) {
        const auto& [key, rules] = *std::prev(above);
        if (name.starts_with(key)) {
            found.push_back(&rules);
            name = name.substr(0, key.size() - 1);
        } else {
            name = {name.begin(), std::ranges::mismatch(name, key).in1};
        }
    }
    return found;
}

const acl_table::rules_by_name& acl_table::section(acl_resource resource, acl_pattern pattern) const {
    static const rules_by_name none;
    const auto found = sections_.find({resource, pattern});
    return found == sections_.end() ? none : found->second;
}

}  // namespace ferry::broker
