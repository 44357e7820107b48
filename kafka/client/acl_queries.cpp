#include "kafka/client/acl_queries.hpp"

#include "kafka/wire/create_acls.hpp"
#include "kafka/wire/delete_acls.hpp"
#include "kafka/wire/describe_acls.hpp"
#include "kafka/wire/describe_cluster.hpp"

namespace ferry::kafka {
namespace {

// A controller takes 10,000 changes in one request.
constexpr std::size_t acls_per_request_max = 2000;

template <class Outcome>
result<> check_acl_outcome(const Outcome& outcome) {
    if (outcome.error_code == error_code::none) {
        return {};
    }
    error why = to_error(outcome.error_code, outcome.error_message.value_or(""));
    why.kind = outcome.error_code == error_code::security_disabled ? error_kind::unsupported : why.kind;
    return fail(std::move(why));
}

// Both requests list an entry's fields in one order.
template <class Request, class Row, class Outcome>
task<result<>> change_acls(cluster& kafka, std::vector<acl> entries, std::vector<Row> Request::* rows,
                           std::vector<Outcome> Request::reply::* outcomes) {
    while (!entries.empty()) {
        Request request;
        for (; !entries.empty() && (request.*rows).size() < acls_per_request_max; entries.pop_back()) {
            const acl& entry = entries.back();
            (request.*rows)
                .push_back({std::to_underlying(entry.resource), entry.name, std::to_underlying(entry.pattern),
                            entry.principal, entry.host, std::to_underlying(entry.operation),
                            std::to_underlying(entry.permission)});
        }
        CO_TRY_ASSIGN(const auto reply, co_await kafka.ask_any(std::move(request)));
        for (const Outcome& outcome : reply.*outcomes) {
            CO_TRY(check_acl_outcome(outcome));
        }
    }
    co_return {};
}

}  // namespace

task<result<std::vector<acl>>> describe_acls(cluster& kafka, acl_resource kind) {
    const wire::describe_acls::request request{
        .resource_type_filter = std::to_underlying(kind),
        .resource_name_filter = std::nullopt,
        .pattern_type_filter = std::to_underlying(acl_pattern::any),
        .principal_filter = std::nullopt,
        .host_filter = std::nullopt,
        .operation = std::to_underlying(acl_operation::any),
        .permission_type = std::to_underlying(acl_permission::any),
    };
    CO_TRY_ASSIGN(const auto reply, co_await kafka.ask_any(request));
    CO_TRY(check_acl_outcome(reply));
    std::vector<acl> entries;
    for (const auto& resource : reply.resources) {
        for (const auto& entry : resource.acls) {
            entries.push_back({acl_resource{resource.resource_type}, resource.resource_name,
                               acl_pattern{resource.pattern_type}, entry.principal, entry.host,
                               acl_operation{entry.operation}, acl_permission{entry.permission_type}});
        }
    }
    co_return entries;
}

task<bool> may_change_acls(cluster& kafka) {
    const auto reply = co_await kafka.ask_any(
        wire::describe_cluster::request{.include_cluster_authorized_operations = true});
    co_return !reply || reply->cluster_authorized_operations <= 0 ||
        (reply->cluster_authorized_operations >> std::to_underlying(acl_operation::alter) & 1) != 0;
}

task<result<>> create_acls(cluster& kafka, std::vector<acl> entries) {
    return change_acls(kafka, std::move(entries), &wire::create_acls::request::creations,
                       &wire::create_acls::response::results);
}

task<result<>> delete_acls(cluster& kafka, std::vector<acl> entries) {
    return change_acls(kafka, std::move(entries), &wire::delete_acls::request::filters,
                       &wire::delete_acls::response::filter_results);
}

}  // namespace ferry::kafka
