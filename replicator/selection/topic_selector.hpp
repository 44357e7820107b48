#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "replicator/config/settings.hpp"
#include "replicator/selection/topic_patterns.hpp"

namespace ferry::replicator {

inline constexpr std::size_t topic_name_length_max = 249;  // Kafka's limit.

// Which source topics a flow copies, and under which names. Copies share their compiled patterns, and
// may be used on any thread.
class topic_selector {
public:
    explicit topic_selector(const flow_settings& flow);

    [[nodiscard]] topic_choice select(std::string_view name) const;
    [[nodiscard]] std::string target_name(std::string_view name) const;
    [[nodiscard]] bool is_heartbeats(std::string_view name) const { return patterns_.is_heartbeats(name); }

private:
    [[nodiscard]] bool is_journal(std::string_view name) const;

    std::string flow_name_;
    topic_patterns patterns_;
    shared_routes routes_;
    std::vector<std::pair<name_pattern, std::string>> renames_;
    std::vector<std::string> journals_;
    std::string prefix_;  // Empty with unchanged names.
};

}  // namespace ferry::replicator
