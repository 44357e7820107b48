#pragma once

#include "broker/metadata/configuration.hpp"
#include "broker/security/access/audit_log.hpp"
#include "broker/security/listener_policy.hpp"
#include "broker/security/quotas/quota_ledger.hpp"
#include "broker/security/settings.hpp"

namespace ferry::broker {

// All that a node's connections are checked against. It must outlive them.
class node_security {
public:
    node_security(environment& env, const cluster_image& cluster, const configuration& configs,
                  security_settings settings, bool audited);

    // Reads the certificates and the keytab that the listener needs, and follows changes to them from now on.
    result<listener_policy> policy_for(std::string name, const listener_security& wanted);

    authorizer rules;
    audit_log audit;
    quota_ledger quotas;

private:
    result<std::unique_ptr<sasl_mechanism>> make_mechanism(const std::string& name);

    environment& env_;
    const cluster_image& cluster_;
    security_settings settings_;
    std::map<std::string, std::unique_ptr<sasl_mechanism>> mechanisms_;
    std::vector<std::shared_ptr<kafka::tls_server>> certificates_;
    task_group reloading_;
};

}  // namespace ferry::broker
