#pragma once

#include <functional>

#include "broker/security/access/audit_log.hpp"
#include "broker/security/access/authorizer.hpp"

namespace ferry::broker {

// The sender of one request, as its handler sees it. It lasts as long as the request.
class caller {
public:
    struct origin {
        const identity& who;
        std::string_view listener;
        std::string_view client_id;
        std::string_view request;
    };

    caller(const authorizer& rules, audit_log& audit, origin from)
        : rules_{rules}, audit_{audit}, from_{from} {}

    // For what the client asked for by name. A refusal has Kafka's code for the resource, and is audited.
    [[nodiscard]] outcome<> needs(acl_operation operation, resource what) const;
    // For leaving things out of a list, and for a right that another can stand in for.
    [[nodiscard]] bool may(acl_operation operation, resource what) const {
        return rules_.allows(from_.who, operation, what);
    }
    [[nodiscard]] bool may_write_some_topic() const {
        return rules_.allows_some(from_.who, acl_operation::write, acl_resource::topic);
    }
    // KIP-430: a bit for each operation that the client may do.
    [[nodiscard]] std::int32_t operations_on(resource what) const;
    // None for a client that may not describe the cluster.
    [[nodiscard]] std::int32_t operations_on_cluster() const {
        return may(acl_operation::describe, resource::cluster()) ? operations_on(resource::cluster()) : 0;
    }
    // A test that outlives the request, and follows changes of the ACLs. Empty if there are none to follow.
    [[nodiscard]] std::function<bool(std::string_view topic)> topic_visibility() const;

    [[nodiscard]] bool acls_are_on() const { return rules_.is_on(); }

    // Notes in the audit log what the request has done.
    void changed(std::string detail) const { record(audit_kind::changed, std::move(detail)); }
    void record(audit_kind kind, std::string detail) const;

private:
    const authorizer& rules_;
    audit_log& audit_;
    origin from_;
};

}  // namespace ferry::broker
