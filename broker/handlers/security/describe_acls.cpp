#include "kafka/wire/describe_acls.hpp"

#include "broker/handlers/security/acl_requests.hpp"
#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

outcome<std::vector<acl>> find_acls(const topic_services& node, const caller& sender,
                                    const acl_filter& filter) {
    TRY(may_manage_acls(sender, acl_operation::describe));
    TRY(check_acl_filter(filter));
    return node.cluster.image().acls.matching(filter);
}

wire::describe_acls::response handle_describe_acls(topic_services& node, request_context& context,
                                                   const wire::describe_acls::request& request) {
    const outcome<std::vector<acl>> found = find_acls(node, context.sender(), acl_filter_from(request));
    wire::describe_acls::response reply;
    put_outcome(reply, found);
    if (!found) {
        return reply;
    }
    for (const acl* previous = nullptr; const acl& rule : *found) {
        if (previous == nullptr || previous->resource != rule.resource || previous->pattern != rule.pattern ||
            previous->name != rule.name) {
            reply.resources.push_back(
                {std::to_underlying(rule.resource), rule.name, std::to_underlying(rule.pattern)});
        }
        reply.resources.back().acls.push_back({rule.principal, rule.host, std::to_underlying(rule.operation),
                                               std::to_underlying(rule.permission)});
        previous = &rule;
    }
    return reply;
}

}  // namespace

void serve_describe_acls(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 1, .newest = 3}, node, handle_describe_acls);
}

}  // namespace ferry::broker
