#pragma once

#include <yaml-cpp/yaml.h>

#include "replicator/importing/sheet.hpp"

namespace ferry::replicator::importing {

// How one mirror names things.
struct naming_rules {
    enum class policy : std::uint8_t {
        prefixed,
        identity,  // Only heartbeats get the prefix.
        bare,      // Not even those.
    };

    policy is{};
    std::string source_alias;
    std::string target_alias;
    std::string separator;
    std::string internal_separator;  // In the names of MirrorMaker 2's own topics.
    int version = 4;
};

naming_rules read_naming(const key_reader& connector, const std::string& source_alias,
                         const std::string& target_alias, int version);

// The key of an exclude list, which had another name before Kafka 4.
std::string exclude_key(const key_reader& connector, const std::string& stem, int version);

// Adds to a flow, which has its `from` and `to`, the keys that select the same topics under the same names.
void translate_topics(const key_reader& connector, const naming_rules& naming, YAML::Node& flow);

}  // namespace ferry::replicator::importing
