#include <algorithm>

#include <fmt/format.h>

#include "broker/metadata/metadata_rules.hpp"

namespace ferry::broker {
namespace {

// What a string on the wire can hold.
constexpr std::size_t config_value_bytes_max = 32'767;

outcome<> check_resource(const cluster_image& image, const config_resource& resource) {
    const auto names_it = [&](const auto& broker) { return std::to_string(broker.first) == resource.name; };
    switch (resource.kind) {
        case resource_kind::topic:
            if (image.find_topic(resource.name) == nullptr) {
                return refuse(error_code::unknown_topic_or_partition, "The topic '{}' does not exist.",
                              resource.name);
            }
            return {};
        case resource_kind::broker:
            if (!resource.name.empty() && std::ranges::none_of(image.brokers, names_it)) {
                return refuse(error_code::invalid_request, "There is no broker '{}'.", resource.name);
            }
            return {};
        case resource_kind::group:
            if (resource.name.empty()) {
                return refuse(error_code::invalid_request, "A group's configs need its name.");
            }
            if (image.configs.size() >= configured_resources_max && !image.configs.contains(resource)) {
                return refuse(error_code::policy_violation, "{} resources have configs, which is the limit.",
                              image.configs.size());
            }
            return {};
    }
    return refuse(error_code::invalid_request, "Resources of type {} have no configs here.",
                  std::to_underlying(resource.kind));
}

outcome<std::string> edited_list(const configuration& configs, resource_kind kind, const config_map& values,
                                 const config_edit& edit) {
    const config_definition* config = find_config(kind, edit.name);
    if (config == nullptr || config->type != config_type::list) {
        return refuse(error_code::invalid_config, "{} is not a list, so it can only be set or deleted.",
                      edit.name);
    }
    const auto own = values.find(edit.name);
    std::vector<std::string> items =
        config_list(own != values.end() ? own->second : configs.layers(kind, *config, {}).front().value);
    for (std::string& item : config_list(edit.value)) {
        if (edit.operation == config_operation::subtract) {
            std::erase(items, item);
        } else if (std::ranges::count(items, item) == 0) {
            items.push_back(std::move(item));
        }
    }
    return fmt::format("{}", fmt::join(items, ","));
}

outcome<> apply_edit(const configuration& configs, resource_kind kind, const config_edit& edit,
                     config_map& values) {
    switch (edit.operation) {
        case config_operation::set: values[edit.name] = edit.value; break;
        case config_operation::remove: values.erase(edit.name); return {};
        case config_operation::append:
        case config_operation::subtract: {
            TRY_ASSIGN(std::string edited, edited_list(configs, kind, values, edit));
            values[edit.name] = std::move(edited);
            break;
        }
        default:
            return refuse(error_code::invalid_request, "There is no config operation {}.",
                          std::to_underlying(edit.operation));
    }
    if (values[edit.name].size() > config_value_bytes_max) {
        return refuse(error_code::invalid_config, "{} would pass {} bytes.", edit.name,
                      config_value_bytes_max);
    }
    TRY(check_config(kind, edit.name, values[edit.name]));
    if (kind == resource_kind::broker && !find_config(kind, edit.name)->dynamic) {
        return refuse(error_code::invalid_request,
                      "Cannot update {} dynamically. Give it with --set when the broker starts.", edit.name);
    }
    return {};
}

}  // namespace

outcome<> check_topic_configs(const config_map& values) {
    for (const auto& [name, value] : values) {
        TRY(check_config(resource_kind::topic, name, value));
    }
    const auto lag_min = values.find("min.compaction.lag.ms");
    const auto lag_max = values.find("max.compaction.lag.ms");
    if (lag_min != values.end() && lag_max != values.end() &&
        config_number(lag_min->second) > config_number(lag_max->second)) {
        return refuse(error_code::invalid_config, "{} is above {}.", lag_min->first, lag_max->first);
    }
    return {};
}

outcome<metadata_step> plan_config_change(const cluster_image& image, const configuration& configs,
                                          const config_change& change) {
    TRY(check_resource(image, change.resource));
    config_map values = change.replace_all ? config_map{} : image.configs_of(change.resource);
    for (const config_edit& edit : change.edits) {
        TRY(apply_edit(configs, change.resource.kind, edit, values));
    }
    if (change.resource.kind == resource_kind::topic) {
        TRY(check_topic_configs(values));
    }
    // Tools that sync configs send the same ones again and again.
    if (values == image.configs_of(change.resource)) {
        return metadata_step{};
    }
    return metadata_step{configs_replaced{change.resource, std::move(values)}};
}

}  // namespace ferry::broker
