#include "replicator/config/cluster_reader.hpp"

#include "replicator/config/names.hpp"

namespace ferry::replicator {
namespace {

std::optional<kafka::tls_settings> read_tls(const config::node& at, std::vector<std::string>& notices) {
    if (!at.is_map()) {
        bool wanted = false;
        at.read(wanted);
        return wanted ? std::optional{kafka::tls_settings{}} : std::nullopt;
    }
    kafka::tls_settings tls;
    const config::node certificate = at["certificate"];
    const config::node key = at["key"];
    at["ca"].read_path(tls.ca_file);
    (key.present() ? certificate.required("a key needs its certificate") : certificate)
        .read_path(tls.certificate_file);
    (certificate.present() ? key.required("a certificate needs its key") : key).read_path(tls.key_file);
    if (at["key_password"].read(tls.key_password) && !key.present()) {
        notices.push_back(at["key_password"].place() + ": ignored, since there is no key");
    }
    at["verify_hostname"].read(tls.verify_hostname);
    return tls;
}

std::optional<kafka::sasl_settings> read_sasl(const config::node& at) {
    using enum kafka::sasl_mechanism;
    kafka::sasl_settings sasl;
    at["mechanism"]
        .required("use plain, scram-sha-256 or scram-sha-512")
        .read_choice(sasl.mechanism,
                     {{"plain", plain}, {"scram-sha-256", scram_sha_256}, {"scram-sha-512", scram_sha_512}});
    for (const auto& [key, value] : {std::pair{"username", &sasl.username}, {"password", &sasl.password}}) {
        if (at[key].required().read(*value) && value->empty()) {
            at[key].reject("is empty; check the value, or the variable or file that it names");
        }
    }
    return at.present() ? std::optional{sasl} : std::nullopt;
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
    cluster.sasl = read_sasl(entry["sasl"]);
    cluster.address_map = read_address_map(entry["address_map"]);
    if (entry["client_id"].read(cluster.client_id)) {
        if (const result<> valid = check_name(cluster.client_id, flow_name_length_max); !valid) {
            entry["client_id"].reject(valid.error().message);
        }
    }
    entry["connect_timeout"].read(cluster.connect_timeout, 100ms, 5min);
    entry["request_timeout"].read(cluster.request_timeout, 1s, 10min);

    if (cluster.sasl && cluster.sasl->mechanism == kafka::sasl_mechanism::plain && !cluster.tls) {
        notices.push_back(entry["sasl"].place() + ": without tls, plain sends the password unencrypted");
    }
    return cluster;
}

}  // namespace ferry::replicator
