#include "kafka/wire/alter_client_quotas.hpp"

#include <cmath>

#include <fmt/format.h>

#include "broker/handlers/security/quota_names.hpp"
#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

constexpr std::size_t quota_name_bytes_max = 1024;

outcome<quota_entity> to_quota_entity(std::span<const wire::alter_client_quotas::request_part> parts) {
    quota_entity entity;
    for (const auto& [type, name] : parts) {
        const auto* const known = std::ranges::find(quota_part_names, type, &quota_part_name::name);
        if (known == quota_part_names.end()) {
            return refuse(error_code::invalid_request,
                          "Quotas here are for a user or a client-id, not for '{:.32}'.", type);
        }
        quota_part& part = entity.*known->part;
        if (part.is != quota_part::scope::absent || name == "" ||
            name.value_or("").size() > quota_name_bytes_max) {
            return refuse(error_code::invalid_request, "Name the {} once, with 1 to {} bytes.", type,
                          quota_name_bytes_max);
        }
        part = {name ? quota_part::scope::named : quota_part::scope::by_default, name.value_or("")};
    }
    if (parts.empty()) {
        return refuse(error_code::invalid_request, "A quota needs a user, a client-id, or both.");
    }
    return entity;
}

outcome<> add_quota_edit(const wire::alter_client_quotas::request_operation& asked, quota_change& change) {
    const auto* const known = std::ranges::find(quota_keys, asked.key);
    if (known == quota_keys.end()) {
        return asked.remove ? outcome<>{}
                            : refuse(error_code::invalid_request, "There is no quota {:.64}. Use one of {}.",
                                     asked.key, fmt::join(quota_keys, ", "));
    }
    const auto kind = static_cast<quota_kind>(known - quota_keys.begin());
    const bool is_whole = kind == quota_kind::request_time || asked.value == std::floor(asked.value);
    const bool is_sound = asked.value > 0 && asked.value <= static_cast<double>(INT64_MAX) && is_whole;
    if (!asked.remove && !is_sound) {
        return refuse(error_code::invalid_request, "{} must be above 0, and a byte rate must be whole.",
                      asked.key);
    }
    if (!change.edits.emplace(kind, asked.remove ? std::nullopt : std::optional{asked.value}).second) {
        return refuse(error_code::invalid_request, "{} is given twice.", asked.key);
    }
    return {};
}

std::string describe_quota_change(const quota_change& change) {
    std::string text = "changed the quotas of";
    for (const auto& [type, member] : quota_part_names) {
        if (const quota_part& part = change.entity.*member; part.is != quota_part::scope::absent) {
            text +=
                fmt::format(" {}={}", type, part.is == quota_part::scope::named ? part.name : "<default>");
        }
    }
    text += ':';
    for (const auto& [kind, value] : change.edits) {
        text += fmt::format(" {}={}", quota_key_of(kind), value ? fmt::to_string(*value) : "none");
    }
    return text;
}

task<outcome<>> alter_one_quota_entity(topic_services& node, caller sender,
                                       const wire::alter_client_quotas::request_entry& asked,
                                       bool validate_only) {
    CO_TRY(sender.needs(acl_operation::alter_configs, resource::cluster()));
    quota_change change{.validate_only = validate_only};
    CO_TRY_ASSIGN(change.entity, to_quota_entity(asked.entity));
    for (const auto& operation : asked.ops) {
        CO_TRY(add_quota_edit(operation, change));
    }
    CO_TRY(co_await node.cluster.carry_out(change));
    if (!validate_only) {
        sender.changed(describe_quota_change(change));
    }
    co_return {};
}

task<wire::alter_client_quotas::response> handle_alter_client_quotas(
    topic_services& node, request_context& context, const wire::alter_client_quotas::request& request) {
    wire::alter_client_quotas::response reply;
    for (const auto& asked : request.entries) {
        auto& answered = reply.entries.emplace_back();
        for (const auto& [type, name] : asked.entity) {
            answered.entity.push_back({type, name});
        }
        put_outcome(answered,
                    co_await alter_one_quota_entity(node, context.sender(), asked, request.validate_only));
    }
    co_return reply;
}

}  // namespace

void serve_alter_client_quotas(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 1}, node, handle_alter_client_quotas);
}

}  // namespace ferry::broker
