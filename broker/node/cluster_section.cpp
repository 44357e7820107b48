#include "broker/node/cluster_section.hpp"

#include "broker/log/small_files.hpp"
#include "broker/metadata/config_catalog.hpp"
#include "kafka/security/tls_config.hpp"

namespace ferry::broker {
namespace {

result<> add_voter(peer_settings& cluster, const std::string& text) {
    const std::size_t at = text.find('@');
    const auto id = parse_whole_number(std::string_view{text}.substr(0, at));
    if (at == std::string::npos || !id || *id < 0 || *id > INT32_MAX) {
        return fail(error_kind::invalid, "\"{}\" is no voter. Write ID@HOST:PORT, such as 0@10.0.0.1:9093",
                    text);
    }
    TRY_ASSIGN(const address where, address::parse(text.substr(at + 1)));
    if (where.port == 0 || where.is_wildcard()) {
        return fail(error_kind::invalid,
                    "the other nodes cannot connect to {}. Give voter {} its real address", where.text(),
                    *id);
    }
    for (const auto& [other, taken] : cluster.voters) {
        if (other == *id || taken == where) {
            return fail(error_kind::invalid, "{} repeats the id or the address of {}@{}", text, other,
                        taken.text());
        }
    }
    if (cluster.voters.size() == voters_max) {
        return fail(error_kind::invalid, "a cluster has at most {} voters. Further brokers need no vote",
                    voters_max);
    }
    cluster.voters[static_cast<std::int32_t>(*id)] = where;
    return {};
}

void read_peer_security(const config::node& from, peer_settings& cluster) {
    if (const config::node tls = from["tls"]; tls.present()) {
        cluster.tls = kafka::read_tls_files(tls);
        if (!tls["ca"].present() || !cluster.tls->has_identity()) {
            tls.reject(
                "needs `ca`, and `certificate` and `key` or `keystore`: nodes check each other's "
                "certificates");
        }
    }
    if (const config::node sasl = from["sasl"]; sasl.present()) {
        kafka::sasl_settings& login = cluster.sasl.emplace();
        sasl["username"].required().read(login.username);
        sasl["password"].required().read(login.password);
    }
    for (const config::node& item : from["principals"].items()) {
        if (std::string principal; item.read(principal)) {
            if (!principal.starts_with(user_prefix) || !cluster.tls || cluster.sasl) {
                item.reject(
                    "write it as User:SUBJECT. It is for nodes that prove who they are by `tls` alone");
            }
            cluster.principals.insert(std::move(principal));
        }
    }
}

}  // namespace

result<> add_voters(peer_settings& cluster, std::string_view text) {
    for (const std::string& each : config_list(text)) {
        TRY(add_voter(cluster, each));
    }
    return {};
}

peer_settings read_cluster_section(const config::node& from) {
    peer_settings cluster;
    for (const config::node& item : from["voters"].items()) {
        if (std::string text; item.read(text)) {
            if (const result<> added = add_voters(cluster, text); !added) {
                item.reject(added.error().message);
            }
        }
    }
    if (address found; from["listen"].read(found)) {
        cluster.listen = found;
    }
    if (address found; from["advertise"].read(found)) {
        cluster.advertise = found;
    }
    from["controller_only"].read(cluster.controller_only);
    read_peer_security(from, cluster);
    return cluster;
}

result<> check_cluster_settings(const node_settings& settings) {
    const peer_settings& cluster = settings.cluster;
    if (cluster.voters.empty()) {
        if (cluster.listen || cluster.advertise || cluster.controller_only || cluster.tls || cluster.sasl) {
            return fail(error_kind::invalid,
                        "a cluster needs its voters: give --voters, or `cluster.voters`");
        }
        return {};
    }
    if (!cluster.voters.contains(settings.node_id)) {
        if (cluster.controller_only || !cluster.listen) {
            return fail(
                error_kind::invalid,
                "node {} is not among the voters. Give it its --node-id, or make it a broker without a vote "
                "with --cluster-listen HOST:PORT",
                settings.node_id);
        }
        if (const address told = cluster.advertise.value_or(*cluster.listen); told.is_wildcard()) {
            return fail(error_kind::invalid, "the other nodes cannot connect to {}. Give `cluster.advertise`",
                        told.text());
        }
    }
    if (settings.security.acls && !cluster.sasl && cluster.principals.empty()) {
        return fail(error_kind::invalid,
                    "with `acls`, the nodes must prove who they are, or anyone could pose as one. Give "
                    "`cluster.sasl`, "
                    "or `cluster.tls` with `cluster.principals`");
    }

    return {};
}

}  // namespace ferry::broker
