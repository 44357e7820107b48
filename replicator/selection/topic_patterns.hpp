#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "replicator/config/settings.hpp"
#include "replicator/selection/name_pattern.hpp"

namespace ferry::replicator {

struct topic_choice {
    bool selected = false;
    std::string reason;  // The rule that decided.
    // Not selected, although the rules ask for it. The operator must be told.
    bool impossible = false;
};

// A flow's `topics` and `exclude_topics`, and what a name's prefixes say.
class topic_patterns {
public:
    explicit topic_patterns(const flow_settings& flow);

    [[nodiscard]] bool spells_out(std::string_view name) const;
    // MirrorMaker 2's heartbeats or a copy of them, in a flow that keeps those going. No application writes
    // them.
    [[nodiscard]] bool is_heartbeats(std::string_view name) const;
    [[nodiscard]] topic_choice apply(std::string_view name) const;

private:
    [[nodiscard]] bool came_from_target(std::string_view name) const;

    std::vector<name_pattern> includes_;
    std::vector<name_pattern> excludes_;
    bool has_prefixes_;
    bool knows_heartbeats_;
    bool copies_heartbeats_;
    std::string separator_;
    std::string target_alias_;
};

topic_patterns patterns_of(const opposite_flow& other, const flow_settings& flow);

}  // namespace ferry::replicator
