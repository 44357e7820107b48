#include "replicator/importing/cluster_translation.hpp"

#include "base/text/words.hpp"
#include "replicator/importing/login_translation.hpp"

namespace ferry::replicator::importing {
namespace {

void refuse_client_plug_ins(const key_reader& client) {
    for (const char* name :
         {"ssl.engine.factory.class", "security.providers", "interceptor.classes", "sasl.login.class"}) {
        if (!client.text(name).value_or("").empty()) {
            client.refuse_plug_in(
                name, "Remove the key; docs/security.md lists the stores and logins that ferry has");
        }
    }
}

YAML::Node translate_tls(const key_reader& client) {
    YAML::Node tls;
    for (const auto& [name, key] :
         {std::pair{"ssl.truststore.location", "ca"}, {"ssl.keystore.location", "keystore"}}) {
        if (const std::string path = client.text(name).value_or(""); !path.empty()) {
            tls[key] = anchored_path(client, name, path);
        }
    }
    for (const auto& [name, key] : {std::pair{"ssl.truststore.password", "ca_password"},
                                    {"ssl.truststore.certificates", "ca_pem"},
                                    {"ssl.keystore.password", "keystore_password"},
                                    {"ssl.keystore.certificate.chain", "certificate_pem"},
                                    {"ssl.keystore.key", "key_pem"},
                                    {"ssl.key.password", "key_password"}}) {
        if (const std::string value = client.text(name).value_or(""); !value.empty()) {
            tls[key] = value;
        }
    }
    for (const char* name : {"ssl.truststore.type", "ssl.keystore.type"}) {
        const std::string type = lower_case(client.plain(name).value_or("jks"));
        if (type != "jks" && type != "pkcs12" && type != "pem") {
            client.refuse_plug_in(name, "Convert the store to PKCS12, JKS or PEM");
        }
        client.leave_idle(name, "ferry tells a store's type by its content");
    }
    if (client.plain("ssl.endpoint.identification.algorithm") == "") {
        tls["verify_hostname"] = false;
    }
    return tls.size() > 0 ? tls : YAML::Node{true};
}

}  // namespace

YAML::Node translate_cluster(const key_reader& client, const std::string& alias) {
    YAML::Node cluster;
    cluster["bootstrap"] = comma_separated(client.text("bootstrap.servers").value_or(""));
    cluster["bootstrap"].SetStyle(YAML::EmitterStyle::Flow);
    refuse_client_plug_ins(client);
    const std::string protocol = upper_case(client.plain("security.protocol").value_or("PLAINTEXT"));
    if (protocol != "PLAINTEXT" && protocol != "SSL" && protocol != "SASL_PLAINTEXT" &&
        protocol != "SASL_SSL") {
        client.refuse("security.protocol", "invalid: use PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL");
    }
    const std::string unused = fmt::format("the security.protocol of {} is {}", alias, protocol);
    if (protocol.ends_with("SSL")) {
        cluster["tls"] = translate_tls(client);
    } else {
        mark_idle(under(client.settings(), "ssl."), unused);
    }
    if (protocol.starts_with("SASL")) {
        cluster["sasl"] = translate_login(client, alias);
    } else {
        mark_idle(under(client.settings(), "sasl."), unused);
    }
    return cluster;
}

}  // namespace ferry::replicator::importing
