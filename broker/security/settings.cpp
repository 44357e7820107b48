#include "broker/security/settings.hpp"

#include "base/config/references.hpp"
#include "kafka/security/http_client.hpp"
#include "kafka/security/tls_config.hpp"

namespace ferry::broker {
namespace {

// Whoever can change the keys on their way can sign tokens.
bool is_safe_key_url(std::string_view url) {
    const result<kafka::web_address> parsed = kafka::web_address::parse(url);
    return parsed && (parsed->secure || parsed->server.is_loopback());
}

oauth_settings read_oauth(const config::node& from) {
    oauth_settings oauth;
    const config::node jwks = from["jwks"].required("give the URL or the file with the issuer's keys");
    if (jwks.read(oauth.keys.location) && !oauth.keys.is_url()) {
        jwks.read_path(oauth.keys.location);
    } else if (oauth.keys.is_url() && !is_safe_key_url(oauth.keys.location)) {
        jwks.reject("must be an https URL, a file, or an http URL on this machine");
    }
    from["ca"].read_path(oauth.keys.ca_file);
    from["refresh"].read(oauth.keys.refresh, key_source::pause_min, 24h);
    if (const config::node issuer = from["issuer"].required("give the `iss` of the tokens");
        issuer.read(oauth.rules.issuer) && oauth.rules.issuer.empty()) {
        issuer.reject("is empty; give the `iss` of the tokens");
    }
    from["audience"].required("give the `aud` of tokens for this broker").read(oauth.rules.audiences);
    from["subject_claim"].read(oauth.rules.subject_claim);
    from["clock_skew"].read(oauth.rules.clock_skew, 0s, 1h);
    return oauth;
}

kerberos_settings read_kerberos(const config::node& from) {
    kerberos_settings kerberos;
    from["keytab"].required().read_path(kerberos.keytab);
    from["service"].read(kerberos.service);
    return kerberos;
}

acl_settings read_acls(const config::node& from) {
    acl_settings acls;
    from["allow_everyone_if_no_acl_found"].read(acls.allow_everyone_if_no_acl_found);
    for (const config::node& item :
         from["super_users"].required("somebody must create the first ACL").items()) {
        if (std::string principal; item.read(principal)) {
            if (!principal.starts_with(user_prefix)) {
                item.reject("write it as User:NAME");
            }
            acls.super_users.insert(std::move(principal));
        }
    }
    return acls;
}

kafka::tls_server_settings read_listener_tls(const config::node& from) {
    using enum kafka::client_certificates;
    kafka::tls_server_settings tls{kafka::read_tls_files(from)};
    const config::node clients = from["client_certificates"];
    // A CA has no other use here, so whoever names one expects it to keep others out.
    tls.clients = from["ca"].present() ? required : none;
    clients.read_choice(tls.clients, {{"none", none}, {"optional", optional}, {"required", required}});
    if (tls.clients != none && !from["ca"].present()) {
        clients.reject("needs `ca`, the CA that issues them");
    }
    if (!from["certificate"].present() && !from["keystore"].present()) {
        from.reject("needs `certificate` and `key`, or `keystore`");
    }
    return tls;
}

void read_mechanism(const config::node& item, const security_settings& shared, std::set<std::string>& into) {
    std::string_view name;
    if (!item.read_choice<std::string_view>(name, {{"plain", "PLAIN"},
                                                   {"scram-sha-256", "SCRAM-SHA-256"},
                                                   {"scram-sha-512", "SCRAM-SHA-512"},
                                                   {"oauthbearer", "OAUTHBEARER"},
                                                   {"gssapi", "GSSAPI"}})) {
        return;
    }
    if (name == "PLAIN" && shared.users.empty()) {
        item.reject("needs the section `users`");
    } else if (name == "OAUTHBEARER" && !shared.oauth) {
        item.reject("needs the section `oauth`");
    } else if (name == "GSSAPI" && !shared.kerberos) {
        item.reject("needs the section `kerberos`");
    }
    into.emplace(name);
}

}  // namespace

std::string_view listener_security::protocol() const {
    if (mechanisms.empty()) {
        return tls ? "SSL" : "PLAINTEXT";
    }
    return tls ? "SASL_SSL" : "SASL_PLAINTEXT";
}

security_settings read_security_settings(const config::node& root, const std::string& file) {
    security_settings settings;
    for (const config::node& user : root["users"].entries()) {
        user.read(settings.users[user.key()]);
    }
    if (root["oauth"].present()) {
        settings.oauth = read_oauth(root["oauth"]);
    }
    if (root["kerberos"].present()) {
        settings.kerberos = read_kerberos(root["kerberos"]);
    }
    if (root["acls"].present()) {
        settings.acls = read_acls(root["acls"]);
    }
    if (root["audit_log"].read(settings.audit_file)) {
        settings.audit_file = config::path_beside(file, settings.audit_file);
    }
    return settings;
}

listener_security read_listener_security(const config::node& listener, const security_settings& shared) {
    listener_security security;
    if (listener["tls"].present()) {
        security.tls = read_listener_tls(listener["tls"]);
    }
    const config::node sasl = listener["sasl"];
    for (const config::node& item : sasl["mechanisms"].required().items()) {
        read_mechanism(item, shared, security.mechanisms);
    }
    if (duration lifetime{}; sasl["session_lifetime"].read(lifetime, 1s, std::chrono::days{365})) {
        security.session_lifetime = lifetime;
    }
    return security;
}

}  // namespace ferry::broker
