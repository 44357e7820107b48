#include "kafka/wire/describe_client_quotas.hpp"

#include "broker/handlers/repeats.hpp"
#include "broker/handlers/security/quota_names.hpp"
#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

// The values are those on the wire.
enum class quota_match : std::int8_t { exact, by_default, any };

outcome<> check_quota_filter(const wire::describe_client_quotas::request& request) {
    if (!repeated_keys(request.components, &wire::describe_client_quotas::request_component::entity_type)
             .empty()) {
        return refuse(error_code::invalid_request, "The filter has an entity type twice.");
    }
    for (const auto& [type, how, name] : request.components) {
        const quota_match match{how};
        if (match < quota_match::exact || match > quota_match::any ||
            name.has_value() != (match == quota_match::exact)) {
            return refuse(error_code::invalid_request,
                          "An exact match needs a name, and no other may have one.");
        }
        // Tools ask for the quotas of addresses too. There are none.
        if (type != "ip" && std::ranges::count(quota_part_names, type, &quota_part_name::name) == 0) {
            return refuse(error_code::unsupported_version, "There is no entity type '{:.32}'.", type);
        }
    }
    return {};
}

bool passes_quota_filter(std::span<const wire::describe_client_quotas::response_part> entity,
                         const wire::describe_client_quotas::request& request) {
    const auto is_met = [&](const wire::describe_client_quotas::request_component& wanted) {
        const auto part = std::ranges::find(entity, wanted.entity_type,
                                            &wire::describe_client_quotas::response_part::entity_type);
        return part != entity.end() &&
               (quota_match{wanted.match_type} == quota_match::any || part->entity_name == wanted.match);
    };
    return std::ranges::all_of(request.components, is_met) &&
           (!request.strict || entity.size() == request.components.size());
}

wire::describe_client_quotas::response_entry describe_quota_entity(const quota_entity& entity,
                                                                   const quota_values& values) {
    wire::describe_client_quotas::response_entry described;
    for (const auto& [type, member] : quota_part_names) {
        if (const quota_part& part = entity.*member; part.is != quota_part::scope::absent) {
            described.entity.push_back({std::string{type}, part.is == quota_part::scope::named
                                                               ? std::optional{part.name}
                                                               : std::nullopt});
        }
    }
    for (const auto& [kind, value] : values) {
        described.values.push_back({std::string{quota_key_of(kind)}, value});
    }
    return described;
}

wire::describe_client_quotas::response handle_describe_client_quotas(
    topic_services& node, request_context& context, const wire::describe_client_quotas::request& request) {
    const outcome<> allowed = context.sender().needs(acl_operation::describe_configs, resource::cluster());
    wire::describe_client_quotas::response reply;
    put_outcome(reply, allowed ? check_quota_filter(request) : allowed);
    if (reply.error_code != error_code::none) {
        reply.entries.reset();
        return reply;
    }
    for (const auto& [entity, values] : node.cluster.image().quotas) {
        if (auto described = describe_quota_entity(entity, values);
            passes_quota_filter(described.entity, request)) {
            reply.entries->push_back(std::move(described));
        }
    }
    return reply;
}

}  // namespace

void serve_describe_client_quotas(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 1}, node, handle_describe_client_quotas);
}

}  // namespace ferry::broker
