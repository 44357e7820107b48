#include "replicator/config/effective_security.hpp"

#include "replicator/config/sasl_reader.hpp"

namespace ferry::replicator {
namespace {

void set_unless_empty(YAML::Node& node, std::initializer_list<std::pair<const char*, std::string>> values) {
    for (const auto& [key, value] : values) {
        if (!value.empty()) {
            node[key] = value;
        }
    }
}

std::string shown_secret(const config::secret& kept) {
    if (!kept.file().empty()) {
        return fmt::format("${{file:{}}}", kept.file());
    }
    return kept.empty() ? "" : std::string{config::hidden_secret};
}

}  // namespace

YAML::Node tls_files_node(const kafka::tls_settings& tls) {
    YAML::Node node;
    set_unless_empty(node, {{"ca", tls.ca_file},
                            {"ca_password", shown_secret(tls.ca_password)},
                            {"ca_pem", shown_secret(tls.ca_pem)},
                            {"certificate_pem", shown_secret(tls.certificate_pem)},
                            {"key_pem", shown_secret(tls.key_pem)},
                            {"certificate", tls.certificate_file},
                            {"key", tls.key_file},
                            {"key_password", shown_secret(tls.key_password)},
                            {"keystore", tls.keystore_file},
                            {"keystore_password", shown_secret(tls.keystore_password)}});
    return node;
}

YAML::Node sasl_node(const kafka::sasl_settings& sasl) {
    const bool uses_kerberos = sasl.mechanism == kafka::sasl_mechanism::gssapi;
    YAML::Node node;
    set_unless_empty(node, {{"mechanism", std::string{keyword_of(sasl.mechanism)}},
                            {"username", sasl.username},
                            {"password", shown_secret(sasl.password)},
                            {"token", shown_secret(sasl.oauth.token)},
                            {"token_url", sasl.oauth.token_url},
                            {"token_ca", sasl.oauth.ca_file},
                            {"client_id", sasl.oauth.client_id},
                            {"client_secret", shown_secret(sasl.oauth.client_secret)},
                            {"scope", sasl.oauth.scope},
                            {"audience", sasl.oauth.audience},
                            {"service_name", uses_kerberos ? sasl.kerberos.service_name : ""},
                            {"principal", sasl.kerberos.principal},
                            {"keytab", sasl.kerberos.keytab_file},
                            {"region", sasl.aws.region},
                            {"credentials_file", sasl.aws.credentials_file},
                            {"profile", sasl.aws.profile},
                            {"web_identity_token_file", sasl.aws.web_identity_token_file},
                            {"role_arn", sasl.aws.role_arn},
                            {"sts_url", sasl.aws.sts_url}});
    if (!sasl.oauth.extensions.empty()) {
        node["extensions"] = sasl.oauth.extensions;
    }
    // An argument may be a secret.
    for (const std::string& word : sasl.aws.credentials_command) {
        const bool is_program = &word == sasl.aws.credentials_command.data();
        node["credentials_command"].push_back(is_program ? word : std::string{config::hidden_secret});
    }
    return node;
}

YAML::Node registry_node(const kafka::registry_access& registry) {
    YAML::Node node;
    node["url"] = registry.urls;
    if (registry.tls != kafka::tls_settings{}) {
        node["tls"] = tls_files_node(registry.tls);
        node["tls"]["verify_hostname"] = registry.tls.verify_hostname;
    }
    set_unless_empty(node, {{"username", registry.username},
                            {"password", shown_secret(registry.password)},
                            {"token", shown_secret(registry.token)}});
    return node;
}

void add_access(YAML::Node listener, const access_settings& access) {
    if (access.tls) {
        listener["tls"] = tls_files_node(*access.tls);
    }
    for (const known_caller& caller : access.callers) {
        YAML::Node node;
        set_unless_empty(node, {{"name", caller.name},
                                {"role", std::string{name_of(caller.role)}},
                                {"subject", caller.subject},
                                {"token", shown_secret(caller.token)}});
        listener["callers"].push_back(node);
    }
    if (access.insecure) {
        listener["insecure"] = true;
    }
}

}  // namespace ferry::replicator
