#include "replicator/importing/setting.hpp"

#include <fmt/core.h>

namespace ferry::replicator::importing {

std::string setting::place() const {
    // A line that has lost its key may be a piece of a secret.
    constexpr std::size_t word_length_max = 20;
    const bool is_a_key = key.contains('.') || key.size() <= word_length_max;
    return fmt::format("{}:{}: {}", file, line, is_a_key ? key : "this line");
}

setting_map under(const setting_map& all, std::string_view prefix) {
    setting_map found;
    for (auto each = all.lower_bound(std::string{prefix});
         each != all.end() && each->first.starts_with(prefix); ++each) {
        found[each->first.substr(prefix.size())] = each->second;
    }
    return found;
}

setting_map overlaid(std::initializer_list<setting_map> layers) {
    setting_map all;
    for (const setting_map& layer : layers) {
        for (const auto& [name, stronger] : layer) {
            setting*& place = all[name];
            if (place != nullptr && place != stronger && place->idle_because.empty()) {
                place->idle_because = fmt::format("{} takes its place", stronger->key);
            }
            place = stronger;
        }
    }
    return all;
}

setting_map connection_keys(setting_map all) {
    std::erase_if(all, [](const auto& entry) {
        const std::string& name = entry.first;
        return name != "bootstrap.servers" && name != "security.protocol" && !name.starts_with("ssl.") &&
               !name.starts_with("sasl.");
    });
    return all;
}

void mark_idle(const setting_map& settings, const std::string& reason) {
    for (const auto& [name, each] : settings) {
        if (each->idle_because.empty()) {
            each->idle_because = reason;
        }
    }
}

}  // namespace ferry::replicator::importing
