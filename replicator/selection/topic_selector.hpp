#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "replicator/config/settings.hpp"
#include "replicator/selection/name_pattern.hpp"

namespace ferry::replicator {

inline constexpr std::size_t topic_name_length_max = 249;  // Kafka's limit.

struct topic_choice {
    bool selected = false;
    std::string reason;  // The rule that decided.
    // Not selected, although the rules ask for it. The operator must be told.
    bool impossible = false;
};

// Which source topics a flow copies, and under which names. Copies share their compiled patterns, and
// may be used on any thread.
class topic_selector {
public:
    explicit topic_selector(const flow_settings& flow);

    [[nodiscard]] topic_choice select(std::string_view name) const;
    [[nodiscard]] std::string target_name(std::string_view name) const;

private:
    [[nodiscard]] bool is_journal(std::string_view name) const;
    [[nodiscard]] bool came_from_target(std::string_view name) const;
    [[nodiscard]] topic_choice apply_patterns(std::string_view name) const;

    std::vector<name_pattern> includes_;
    std::vector<name_pattern> excludes_;
    std::vector<std::string> journals_;
    std::string prefix_;  // Empty with unchanged names.
    std::string target_alias_;
};

}  // namespace ferry::replicator
