#pragma once

#include <limits>
#include <span>

#include "broker/log/refusal.hpp"
#include "broker/metadata/cluster_image.hpp"

// Every config that the broker knows, under Kafka's names.
namespace ferry::broker {

// The values are those on the wire.
enum class config_type : std::int8_t { boolean = 1, string, int32, int16, int64, real, list };

struct config_range {
    std::int64_t minimum = std::numeric_limits<std::int64_t>::min();
    std::int64_t maximum = std::numeric_limits<std::int64_t>::max();
};

struct config_definition {
    std::string_view name;
    config_type type;
    std::string_view default_value;
    std::string_view documentation;
    config_range range;
    std::string_view choices;      // Separated by commas. Empty allows anything.
    std::string_view broker_name;  // The broker's config that gives a topic's or a group's its default.
    bool dynamic = false;          // Whether a broker's config can change while it runs.
};

std::span<const config_definition> config_definitions(resource_kind kind);
// Null if there is none.
const config_definition* find_config(resource_kind kind, std::string_view name);

outcome<> check_config(resource_kind kind, std::string_view name, std::string_view value);

// These take values that passed check_config.
std::int64_t config_number(std::string_view value);
double config_real(std::string_view value);
bool config_flag(std::string_view value);
std::vector<std::string> config_list(std::string_view value);

}  // namespace ferry::broker
