#pragma once

#include "broker/handlers/admin/config_rights.hpp"
#include "broker/handlers/repeats.hpp"
#include "broker/handlers/topic_services.hpp"

// What AlterConfigs and IncrementalAlterConfigs share. Only the second gives each config an operation.
namespace ferry::broker {

template <class Resource>
config_resource resource_named_by(const Resource& asked) {
    return {resource_kind{asked.resource_type}, asked.resource_name};
}

template <class Resource>
outcome<config_change> to_config_change(const Resource& asked, bool validate_only) {
    constexpr bool incremental = requires { asked.configs.front().config_operation; };
    if (!repeated_keys(asked.configs, [](const auto& config) { return config.name; }).empty()) {
        return refuse(error_code::invalid_request, "Error due to duplicate config keys");
    }
    config_change change{
        .resource = resource_named_by(asked), .replace_all = !incremental, .validate_only = validate_only};
    for (const auto& config : asked.configs) {
        config_edit& edit =
            change.edits.emplace_back(config.name, config_operation::set, config.value.value_or(""));
        if constexpr (incremental) {
            edit.operation = config_operation{config.config_operation};
        }
        if (!config.value && edit.operation != config_operation::remove) {
            return refuse(error_code::invalid_request, "Null value not supported for: {}", config.name);
        }
    }
    return change;
}

inline task<outcome<>> alter_one_resource(controller& cluster, caller sender, config_change change) {
    const resource target = resource_guarding(change.resource);
    CO_TRY(sender.needs(acl_operation::alter_configs, target));
    const config_map before = cluster.image().configs_of(change.resource);
    CO_TRY(co_await cluster.carry_out(change));
    // No config here holds a secret.
    if (const config_map& after = cluster.image().configs_of(change.resource); after != before) {
        sender.changed(fmt::format("set the configs of {}:{} to [{}]", name_of(target.kind),
                                   change.resource.name, text_of(after)));
    }
    co_return {};
}

template <class Request>
task<typename Request::reply> alter_each_resource(controller& cluster, caller sender,
                                                  const Request& request) {
    const auto repeated =
        repeated_keys(request.resources, [](const auto& each) { return resource_named_by(each); });
    typename Request::reply reply;
    for (const auto& asked : request.resources) {
        auto& answered = reply.responses.emplace_back(error_code::none, std::nullopt, asked.resource_type,
                                                      asked.resource_name);
        outcome<config_change> change = to_config_change(asked, request.validate_only);
        if (repeated.contains(resource_named_by(asked))) {
            change = refuse(error_code::invalid_request, "Each resource must appear at most once.");
        }
        if (change) {
            put_outcome(answered, co_await alter_one_resource(cluster, sender, *std::move(change)));
        } else {
            put_outcome(answered, change);
        }
    }
    co_return reply;
}

}  // namespace ferry::broker
