#include "broker/security/node_security.hpp"

#include "broker/security/sasl/scram.hpp"

namespace ferry::broker {

node_security::node_security(environment& env, const cluster_image& cluster, const configuration& configs,
                             security_settings settings, bool audited)
    : rules{cluster.acls, settings.acls},
      audit{env, {audited, settings.audit_file}},
      quotas{cluster.quotas, std::chrono::seconds{configs.number("quota.window.size.seconds")},
             configs.number("quota.window.num")},
      env_{env},
      cluster_{cluster},
      settings_{std::move(settings)},
      reloading_{env.loop} {}

result<listener_policy> node_security::policy_for(std::string name, const listener_security& wanted) {
    listener_policy policy{.name = std::move(name), .session_lifetime = wanted.session_lifetime};
    if (wanted.tls) {
        TRY_ASSIGN(policy.tls, kafka::tls_server::create(*wanted.tls));
        reloading_.spawn(certificates_.emplace_back(policy.tls)->keep_fresh(env_.loop));
    }
    for (const std::string& mechanism : wanted.mechanisms) {
        std::unique_ptr<sasl_mechanism>& shared = mechanisms_[mechanism];
        if (!shared) {
            TRY_ASSIGN(shared, make_mechanism(mechanism));
        }
        policy.mechanisms[mechanism] = shared.get();
    }
    return policy;
}

result<std::unique_ptr<sasl_mechanism>> node_security::make_mechanism(const std::string& name) {
    for (const scram_mechanism each : {scram_mechanism::sha_256, scram_mechanism::sha_512}) {
        if (name == name_of(each)) {
            return make_scram(each, cluster_, env_.random);
        }
    }
    if (name == "PLAIN") {
        return make_plain(env_.loop, settings_.users);
    }
    if (name == "OAUTHBEARER" && settings_.oauth) {
        return make_oauth_bearer(env_, *settings_.oauth);
    }
    if (name == "GSSAPI" && settings_.kerberos) {
        return make_gssapi(env_.loop, *settings_.kerberos);
    }
    return fail(error_kind::invalid, "the SASL mechanism {} has no settings", name);
}

}  // namespace ferry::broker
