#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"
#include "replicator/config/settings.hpp"

// What users may call things. Aliases and flow names become parts of topic names.
namespace ferry::replicator {

inline constexpr std::size_t alias_length_max = 64;
inline constexpr std::size_t flow_name_length_max = 200;

result<> check_name(std::string_view name, std::size_t length_max);
result<> check_pattern(std::string_view pattern);

// Fills in the flow's name, its journal's and those of MirrorMaker 2's state, where they are empty.
void give_default_names(flow_settings& flow);

// The flow's names on the target. They follow the journal's, since they guard that topic.
// With prefixed names: what the source calls the opposite flow's copy of one of the target's topics,
std::string returning_name(const flow_settings& flow, std::string_view target_topic);
// and the other way round.
std::optional<std::string> original_of_returning(const flow_settings& flow, std::string_view source_topic);

std::string group_id_of(const flow_settings& flow);
std::string transactional_id_of(const flow_settings& flow, std::int32_t lane);

}  // namespace ferry::replicator
