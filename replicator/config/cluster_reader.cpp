#include "replicator/config/cluster_reader.hpp"

#include <algorithm>

#include "base/text/words.hpp"
#include "kafka/security/http_client.hpp"
#include "kafka/security/tls_config.hpp"
#include "replicator/config/names.hpp"
#include "replicator/config/sasl_reader.hpp"

namespace ferry::replicator {
namespace {

constexpr std::size_t rack_bytes_max = 255;

void read_pem_texts(const config::node& at, kafka::tls_settings& tls) {
    const config::node certificate = at["certificate_pem"];
    const config::node key = at["key_pem"];
    if (at["ca_pem"].read(tls.ca_pem) && !tls.ca_file.empty()) {
        at["ca_pem"].reject("give either `ca` or `ca_pem`");
    }
    if (key.present() && tls.has_identity()) {
        key.reject("give one of `key`, `keystore` and `key_pem`");
    }
    (key.present() ? certificate.required("a key needs its certificate") : certificate)
        .read(tls.certificate_pem);
    (certificate.present() ? key.required("a certificate needs its key") : key).read(tls.key_pem);
}

std::optional<kafka::tls_settings> read_tls(const config::node& at, std::vector<std::string>& notices) {
    if (!at.is_map()) {
        bool wanted = false;
        at.read(wanted);
        return wanted ? std::optional{kafka::tls_settings{}} : std::nullopt;
    }
    kafka::tls_settings tls = kafka::read_tls_files(at);
    read_pem_texts(at, tls);
    for (const auto& [key, applies] : {std::pair{"ca_password", !tls.ca_file.empty()},
                                       {"key_password", tls.has_identity()},
                                       {"keystore_password", !tls.keystore_file.empty()}}) {
        if (at[key].present() && !applies) {
            notices.push_back(at[key].place() + ": ignored, since there is no file that it would open");
        }
    }
    at["verify_hostname"].read(tls.verify_hostname);
    return tls;
}

std::optional<kafka::registry_access> read_registry(const config::node& at,
                                                    std::vector<std::string>& notices) {
    if (!at.present()) {
        return std::nullopt;
    }
    kafka::registry_access access;
    bool has_plain_url = false;
    for (const config::node& item : at["url"].required("its address, like https://registry:8081").items()) {
        if (std::string url; item.read(url)) {
            const result<kafka::web_address> parsed = kafka::web_address::parse(url);
            if (!parsed || url.contains('?')) {
                item.reject("expected a URL like https://HOST:PORT, without a user, a query or spaces");
            }
            has_plain_url = has_plain_url || (parsed && !parsed->secure);
            access.urls.push_back(url.substr(0, url.find_last_not_of('/') + 1));
        }
    }
    if (const auto tls = read_tls(at["tls"], notices); tls && has_plain_url) {
        at["tls"].reject("takes URLs that start with https://");
    } else {
        access.tls = tls.value_or(kafka::tls_settings{});
    }
    const config::node password = at["password"];
    (password.present() ? at["username"].required("a password needs it") : at["username"])
        .read(access.username);
    (access.username.empty() ? password : password.required("a username needs it")).read(access.password);
    if (at["token"].read(access.token) && password.present()) {
        at["token"].reject("give either a token, or a username and its password");
    }
    if (has_plain_url && (password.present() || at["token"].present())) {
        notices.push_back(at.place() + ": without https, the credentials travel unencrypted");
    }
    return access;
}

bool read_broker_address(const config::node& at, address& into) {
    if (at.read(into) && into.port == 0) {
        at.reject("a broker cannot be at port 0");
    }
    return into.port != 0;
}

// Java's clients take a list in one string, and a protocol before each address that means nothing.
void read_brokers(const config::node& at, std::vector<address>& into) {
    std::string list;
    if (!at.read(list)) {
        return;
    }
    std::vector<address> brokers;
    for (const std::string& part : comma_separated(list)) {
        const std::size_t scheme = part.find("://");
        const bool is_protocol = scheme != std::string::npos && !lower_case(part).starts_with("http");
        brokers.push_back(address::parse(part.substr(is_protocol ? scheme + 3 : 0)).value_or(address{}));
    }
    if (!brokers.empty() && std::ranges::count(brokers, 0, &address::port) == 0) {
        into.insert(into.end(), brokers.begin(), brokers.end());
    } else if (address broker; read_broker_address(at, broker)) {  // It words the mistake.
        into.push_back(broker);
    }
}

std::map<address, address> read_address_map(const config::node& at) {
    std::map<address, address> mapping;
    for (const config::node& entry : at.entries()) {
        const result<address> advertised = address::parse(entry.key());
        if (address reachable; !advertised) {
            entry.reject(advertised.error().message);
        } else if (read_broker_address(entry, reachable)) {
            mapping[*advertised] = reachable;
        }
    }
    return mapping;
}

}  // namespace

kafka::cluster_settings read_cluster(const config::node& entry, std::vector<std::string>& notices) {
    kafka::cluster_settings cluster{.alias = entry.key()};
    if (const result<> valid = check_name(cluster.alias, alias_length_max); !valid) {
        entry.reject(valid.error().message);
    }
    for (const config::node& item : entry["bootstrap"].required("list some brokers as HOST:PORT").items()) {
        read_brokers(item, cluster.bootstrap);
    }
    cluster.tls = read_tls(entry["tls"], notices);
    cluster.sasl = read_sasl(entry["sasl"], cluster, notices);
    if (entry["principal"].read(cluster.principal) && !cluster.principal.contains(':')) {
        entry["principal"].reject("write it as in an ACL, such as User:ferry");
    }
    cluster.address_map = read_address_map(entry["address_map"]);
    if (entry["client_id"].read(cluster.client_id)) {
        if (const result<> valid = check_name(cluster.client_id, flow_name_length_max); !valid) {
            entry["client_id"].reject(valid.error().message);
        }
    }
    if (entry["rack"].read(cluster.rack) && cluster.rack.size() > rack_bytes_max) {
        entry["rack"].reject(
            fmt::format("give a broker's `broker.rack`, of at most {} bytes", rack_bytes_max));
    }
    cluster.registry = read_registry(entry["registry"], notices);
    entry["connect_timeout"].read(cluster.connect_timeout, 100ms, 5min);
    entry["request_timeout"].read(cluster.request_timeout, 1s, 10min);
    return cluster;
}

}  // namespace ferry::replicator
