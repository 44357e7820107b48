#include "replicator/config/cluster_reader.hpp"

#include "kafka/security/tls_config.hpp"
#include "replicator/config/names.hpp"
#include "replicator/config/sasl_reader.hpp"

namespace ferry::replicator {
namespace {

std::optional<kafka::tls_settings> read_tls(const config::node& at, std::vector<std::string>& notices) {
    if (!at.is_map()) {
        bool wanted = false;
        at.read(wanted);
        return wanted ? std::optional{kafka::tls_settings{}} : std::nullopt;
    }
    kafka::tls_settings tls = kafka::read_tls_files(at);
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

bool read_broker_address(const config::node& at, address& into) {
    if (at.read(into) && into.port == 0) {
        at.reject("a broker cannot be at port 0");
    }
    return into.port != 0;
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
        if (address broker; read_broker_address(item, broker)) {
            cluster.bootstrap.push_back(broker);
        }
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
    entry["connect_timeout"].read(cluster.connect_timeout, 100ms, 5min);
    entry["request_timeout"].read(cluster.request_timeout, 1s, 10min);
    return cluster;
}

}  // namespace ferry::replicator
