#include "broker/groups/consumer/subscription.hpp"

#include <re2/re2.h>

namespace ferry::broker {

std::set<kafka::uuid> subscription_resolver::resolve(const std::vector<std::string>& names,
                                                     const std::optional<std::string>& pattern,
                                                     const topic_filter& sees) {
    std::set<kafka::uuid> found;
    for (const std::string& name : names) {
        if (const topic_info* topic = cluster_.find_topic(name)) {
            found.insert(topic->id);
        }
    }
    if (!pattern || pattern->empty()) {
        return found;
    }
    const auto [matches, is_new] = matches_.try_emplace(*pattern);
    if (is_new) {
        const RE2 compiled{*pattern, RE2::Quiet};
        for (const auto& [name, topic] : cluster_.topics) {
            if (RE2::FullMatch(name, compiled)) {
                matches->second.push_back(&topic);
            }
        }
    }
    for (const topic_info* topic : matches->second) {
        if (!sees || sees(topic->name)) {
            found.insert(topic->id);
        }
    }
    return found;
}

outcome<> check_subscription_pattern(const std::string& pattern) {
    if (const RE2 compiled{pattern, RE2::Quiet}; !compiled.ok()) {
        return refuse(error_code::invalid_regular_expression, "The subscription is not valid RE2 syntax: {}.",
                      compiled.error());
    }
    return {};
}

}  // namespace ferry::broker
