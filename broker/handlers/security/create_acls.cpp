#include "kafka/wire/create_acls.hpp"

#include "broker/handlers/security/acl_requests.hpp"
#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

acl acl_from(const wire::create_acls::request_creation& asked) {
    return {.resource = acl_resource{asked.resource_type},
            .name = asked.resource_name,
            .pattern = acl_pattern{asked.resource_pattern_type},
            .principal = asked.principal,
            .host = asked.host,
            .operation = acl_operation{asked.operation},
            .permission = acl_permission{asked.permission_type}};
}

// The sound ones take effect together, so no request sees half of a change.
task<outcome<>> create_sound_acls(topic_services& node, caller sender,
                                  const wire::create_acls::request& request) {
    CO_TRY(may_manage_acls(sender, acl_operation::alter, request.creations.size()));
    std::vector<acl> rules;
    for (const auto& asked : request.creations) {
        if (acl rule = acl_from(asked); check_acl(rule)) {
            rules.push_back(std::move(rule));
        }
    }
    CO_TRY_ASSIGN(const std::vector<acl> added, co_await node.cluster.create_acls(std::move(rules)));
    for (const acl& rule : added) {
        sender.changed("added ACL: " + text_of(rule));
    }
    co_return {};
}

task<wire::create_acls::response> handle_create_acls(topic_services& node, request_context& context,
                                                     const wire::create_acls::request& request) {
    const outcome<> created = co_await create_sound_acls(node, context.sender(), request);
    wire::create_acls::response reply;
    for (const auto& asked : request.creations) {
        put_outcome(reply.results.emplace_back(), created ? check_acl(acl_from(asked)) : created);
    }
    co_return reply;
}

}  // namespace

void serve_create_acls(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 1, .newest = 3}, node, handle_create_acls);
}

}  // namespace ferry::broker
