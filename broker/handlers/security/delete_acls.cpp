#include "kafka/wire/delete_acls.hpp"

#include "broker/handlers/security/acl_requests.hpp"
#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

task<outcome<std::vector<acl>>> delete_matching_acls(topic_services& node, caller sender,
                                                     const wire::delete_acls::request& request) {
    CO_TRY(may_manage_acls(sender, acl_operation::alter, request.filters.size()));
    std::vector<acl_filter> filters;
    for (const auto& asked : request.filters) {
        if (acl_filter filter = acl_filter_from(asked); check_acl_filter(filter)) {
            filters.push_back(std::move(filter));
        }
    }
    CO_TRY_ASSIGN(std::vector<acl> removed, co_await node.cluster.delete_acls(std::move(filters)));
    for (const acl& rule : removed) {
        sender.changed("removed ACL: " + text_of(rule));
    }
    co_return removed;
}

wire::delete_acls::response_acl describe_removed_acl(const acl& rule) {
    return {.resource_type = std::to_underlying(rule.resource),
            .resource_name = rule.name,
            .pattern_type = std::to_underlying(rule.pattern),
            .principal = rule.principal,
            .host = rule.host,
            .operation = std::to_underlying(rule.operation),
            .permission_type = std::to_underlying(rule.permission)};
}

task<wire::delete_acls::response> handle_delete_acls(topic_services& node, request_context& context,
                                                     const wire::delete_acls::request& request) {
    const outcome<std::vector<acl>> removed = co_await delete_matching_acls(node, context.sender(), request);
    acl_table gone;
    for (const acl& rule : removed.value_or(std::vector<acl>{})) {
        gone.add(rule);
    }
    wire::delete_acls::response reply;
    // Each filter lists all that it matched, but overlapping ones must not multiply the reply without end.
    std::size_t listed = 0;
    for (const auto& asked : request.filters) {
        const acl_filter filter = acl_filter_from(asked);
        auto& answered = reply.filter_results.emplace_back();
        put_outcome(answered, removed ? check_acl_filter(filter) : std::unexpected(removed.error()));
        if (answered.error_code == error_code::none && listed < acls_max) {
            std::ranges::transform(gone.matching(filter), std::back_inserter(answered.matching_acls),
                                   describe_removed_acl);
            listed += answered.matching_acls.size();
        }
    }
    co_return reply;
}

}  // namespace

void serve_delete_acls(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 1, .newest = 3}, node, handle_delete_acls);
}

}  // namespace ferry::broker
