#pragma once

#include "broker/log/log_config.hpp"
#include "broker/metadata/config_catalog.hpp"

namespace ferry::broker {

// The values are those on the wire.
enum class config_source : std::int8_t {
    topic = 1,
    this_broker = 2,
    all_brokers = 3,
    start_up = 4,
    built_in = 5,
    group = 8,
};

struct config_layer {
    std::string_view name;
    std::string_view value;
    config_source source;
};

// The configs in force: those set through the admin API, over those given at start-up, over the defaults.
// It follows the image, so read a value when it is needed. A name that is not in the catalog is a bug.
class configuration {
public:
    // Every entry of `start_up` has passed check_config.
    configuration(const cluster_image& image, std::int32_t node_id, config_map start_up)
        : image_{image}, node_id_{node_id}, start_up_{std::move(start_up)} {}

    [[nodiscard]] std::int32_t node_id() const { return node_id_; }

    // The broker's own.
    [[nodiscard]] std::string_view text(std::string_view name) const;
    [[nodiscard]] std::int64_t number(std::string_view name) const { return config_number(text(name)); }
    [[nodiscard]] bool flag(std::string_view name) const { return config_flag(text(name)); }

    // A topic's or a group's.
    [[nodiscard]] std::string_view text(const config_resource& resource, std::string_view name) const;

    [[nodiscard]] log_config for_topic(const std::string& topic) const;

    // Every place that gives the config a value, the strongest first. `own` is what the resource has set.
    [[nodiscard]] std::vector<config_layer> layers(resource_kind kind, const config_definition& config,
                                                   const config_map& own) const;

private:
    void add_broker_layers(const config_definition& config, std::vector<config_layer>& found) const;

    const cluster_image& image_;
    std::int32_t node_id_;
    config_map start_up_;
};

}  // namespace ferry::broker
