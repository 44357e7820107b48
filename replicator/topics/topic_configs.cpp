#include "replicator/topics/topic_configs.hpp"

#include <algorithm>

#include "base/text/quantities.hpp"

namespace ferry::replicator {

std::optional<std::string> topic_configs::text(std::string_view key) const {
    const auto found = entries.find(key);
    return found == entries.end() ? std::nullopt : std::optional{found->second.value};
}

std::optional<std::int64_t> topic_configs::number(std::string_view key) const {
    const result<std::int64_t> value = parse_integer(text(key).value_or(""));
    return value ? std::optional{*value} : std::nullopt;
}

bool topic_configs::has_policy(std::string_view policy) const {
    return text(config_key::cleanup_policy).value_or("delete").contains(policy);
}

topic_retention topic_configs::retention() const {
    topic_retention kept{.deletes = has_policy("delete")};
    if (const auto millis = number(config_key::retention_ms); kept.deletes && millis >= 0) {
        // Int64's maximum is a common way to say "for ever", and overflows when it is added to a time.
        if (const std::chrono::milliseconds time{*millis}; time < std::chrono::years{100}) {
            kept.time = time;
        }
    }
    if (const auto bytes = number(config_key::retention_bytes); kept.deletes && bytes >= 0) {
        kept.bytes = *bytes == INT64_MAX ? std::nullopt : bytes;
    }
    return kept;
}

std::optional<std::int32_t> topic_configs::count(std::string_view key) const {
    return number(key).transform([](std::int64_t value) {
        return static_cast<std::int32_t>(std::clamp<std::int64_t>(value, 0, INT32_MAX));
    });
}

std::string listed(const config_values& values) {
    std::string text;
    for (const auto& [key, value] : values) {
        text += fmt::format("{}{}={}", text.empty() ? "" : ", ", key, value);
    }
    return text;
}

std::string listed(const config_changes& changes) {
    config_values values;
    for (const auto& [key, value] : changes) {
        values[key] = value.value_or("(default)");
    }
    return listed(values);
}

}  // namespace ferry::replicator
