#pragma once

#include <optional>
#include <string>
#include <vector>

#include "replicator/config/settings.hpp"
#include "replicator/selection/name_pattern.hpp"
#include "replicator/topics/topic_configs.hpp"

namespace ferry::replicator {

// Which configs a flow's copies get. docs/configuration.md lists the rules.
class config_policy {
public:
    explicit config_policy(const flow_settings& flow);

    // `source` is null if the source will not tell. `model` is any topic on the target, and shows which
    // keys exist there and their defaults; it is null if the target will not tell.
    [[nodiscard]] config_values for_new_copy(const topic_configs* source, const topic_configs* model) const;
    // Of those, the ones without which the copy would lose records, for a target that refuses others.
    [[nodiscard]] config_values essentials_of(config_values all) const;
    // Only keys that differ.
    [[nodiscard]] config_changes changes_for(const topic_configs* source, const topic_configs& copy) const;
    // Keys set on the source that would be copied, if the target had them.
    [[nodiscard]] std::vector<std::string> unknown_to_target(const topic_configs& source,
                                                             const topic_configs& copy) const;

private:
    [[nodiscard]] config_values wanted(const topic_configs* source, const topic_configs* target) const;
    [[nodiscard]] bool is_excluded(std::string_view key) const;
    [[nodiscard]] bool follows_source(std::string_view key) const;

    config_values overrides_;
    std::vector<name_pattern> excluded_;
    bool keeps_following_;
    bool takes_defaults_;
};

// The settings by which a broker would change what is written, such as "compression.type=gzip".
config_values record_altering(const topic_configs& copy);

}  // namespace ferry::replicator
