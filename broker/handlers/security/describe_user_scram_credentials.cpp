#include "kafka/wire/describe_user_scram_credentials.hpp"

#include "broker/handlers/repeats.hpp"
#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

wire::describe_user_scram_credentials::response_result describe_scram_user(const cluster_image& cluster,
                                                                           const std::string& user) {
    const auto found = cluster.scram_users.find(user);
    if (found == cluster.scram_users.end()) {
        return {user, error_code::resource_not_found, "The user has no SCRAM credential."};
    }
    wire::describe_user_scram_credentials::response_result described{user};
    for (const auto& [mechanism, credential] : found->second) {
        described.credential_infos.push_back({std::to_underlying(mechanism), credential.iterations});
    }
    return described;
}

wire::describe_user_scram_credentials::response handle_describe_user_scram_credentials(
    topic_services& node, request_context& context,
    const wire::describe_user_scram_credentials::request& request) {
    const auto asked =
        request.users.value_or(std::vector<wire::describe_user_scram_credentials::request_user>{});
    wire::describe_user_scram_credentials::response reply;
    if (const outcome<> allowed = context.sender().needs(acl_operation::describe, resource::cluster());
        !allowed) {
        put_outcome(reply, allowed);
        for (const auto& user : asked) {
            put_outcome(reply.results.emplace_back(user.name), allowed);
        }
        return reply;
    }

    const cluster_image& cluster = node.cluster.image();
    if (asked.empty()) {
        for (const auto& [user, credentials] : cluster.scram_users) {
            reply.results.push_back(describe_scram_user(cluster, user));
        }
    }
    const auto repeated = repeated_keys(asked, &wire::describe_user_scram_credentials::request_user::name);
    for (const auto& user : asked) {
        if (!repeated.contains(user.name)) {
            reply.results.push_back(describe_scram_user(cluster, user.name));
        }
    }
    for (const std::string& user : repeated) {
        reply.results.push_back({user, error_code::duplicate_resource, "The request names this user twice."});
    }
    return reply;
}

}  // namespace

void serve_describe_user_scram_credentials(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 0}, node, handle_describe_user_scram_credentials);
}

}  // namespace ferry::broker
