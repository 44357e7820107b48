#include "replicator/check/check.hpp"

#include <map>

#include "base/async/combinators.hpp"
#include "kafka/client/cluster.hpp"
#include "kafka/security/key_material.hpp"
#include "kafka/security/tls.hpp"
#include "replicator/check/flow_check.hpp"

namespace ferry::replicator {
namespace {

struct examined_cluster {
    examined_cluster(environment& env, const kafka::cluster_settings& settings)
        : client{env, settings}, section{.title = "cluster " + settings.alias} {}

    kafka::cluster client;
    check_section section;
    bool answers = false;
};

std::map<std::string, kafka::cluster_settings> clusters_in(const replicator_settings& settings) {
    std::map<std::string, kafka::cluster_settings> clusters;
    for (const flow_settings& flow : settings.flows) {
        clusters[flow.source.alias] = flow.source;
        clusters[flow.target.alias] = flow.target;
    }
    return clusters;
}

task<finding> try_broker(kafka::cluster& client, kafka::node_id node, address advertised) {
    const address& reached = client.mapped(advertised);
    const std::string where = fmt::format("broker {} at {}{}", node, advertised.text(),
                                          reached == advertised ? "" : ", through " + reached.text());
    if (const auto link = co_await client.link_to(node); !link) {
        co_return finding{verdict::problem,
                          fmt::format("{}: {}. If the broker is up, fix its advertised.listeners, or add its "
                                      "address to address_map",
                                      where, link.error().message)};
    }
    co_return finding{verdict::ok, where};
}

// A list with one dead or foreign entry works on most days.
task<finding> try_bootstrap(kafka::cluster& client, address entry) {
    kafka::dialer fresh{client.env(), client.settings()};
    const result<kafka::session> opened = co_await fresh.dial(entry);
    if (!opened) {
        co_return finding{verdict::warning,
                          fmt::format("bootstrap {}: {}", entry.text(), opened.error().message)};
    }
    if (opened->cluster_id != client.view().cluster_id) {
        co_return finding{
            verdict::problem,
            fmt::format("bootstrap {} belongs to another cluster, with the id {}; list one only",
                        entry.text(), opened->cluster_id.value_or("(none)"))};
    }
    co_return finding{verdict::ok, "bootstrap " + entry.text()};
}

task<> examine(examined_cluster& cluster) {
    kafka::cluster& client = cluster.client;
    if (const result<> refreshed = co_await client.refresh_all(); !refreshed) {
        cluster.section.add(verdict::problem, refreshed.error().message);
        co_return;
    }
    cluster.answers = true;
    cluster.section.title += fmt::format(" (id {})", client.view().cluster_id.value_or("unknown"));
    std::vector<task<finding>> attempts;
    for (const address& entry : client.settings().bootstrap) {
        attempts.push_back(try_bootstrap(client, entry));
    }
    for (const auto& [node, advertised] : client.view().brokers) {
        attempts.push_back(try_broker(client, node, advertised));
    }
    cluster.section.findings = co_await when_all(client.env().loop, std::move(attempts));
}

// By target cluster id and topic: the flow that was first seen to write it.
using known_writers = std::map<std::pair<std::string, std::string>, std::string>;

void find_second_writers(const flow_settings& flow, const kafka::cluster& target, check_section& section,
                         known_writers& writers) {
    const std::string cluster = target.view().cluster_id.value_or(target.alias());
    for (const topic_listing& topic : section.topics) {
        if (topic.copy.empty()) {
            continue;
        }
        if (const auto [first, fresh] = writers.try_emplace({cluster, topic.copy}, flow.name); !fresh) {
            section.add(verdict::problem,
                        fmt::format("{} writes {} too; exclude it from one of the two flows", first->second,
                                    topic.copy));
        }
    }
}

}  // namespace

check_report check_offline(const replicator_settings& settings) {
    check_section section{.title = "configuration"};
    section.add(verdict::ok, "every key is known and valid");
    for (const std::string& notice : settings.notices) {
        section.add(verdict::warning, notice);
    }
    for (const auto& [alias, cluster] : clusters_in(settings)) {
        if (!cluster.tls) {
            continue;
        }
        if (const auto tls = kafka::tls_client::create(*cluster.tls); !tls) {
            section.add(verdict::problem, tls.error().within(fmt::format("clusters.{}.tls", alias)).message);
        }
        if (!cluster.tls->verify_hostname) {
            section.add(verdict::warning,
                        fmt::format("clusters.{}.tls: with verify_hostname off, any holder of a certificate "
                                    "from that CA can pose as a broker",
                                    alias));
        }
    }
    for (const auto& [name, access] :
         {std::pair{"control.tls", &settings.control_access}, {"http.tls", &settings.http_access}}) {
        if (const auto files = kafka::read_as_pem(access->tls.value_or(kafka::tls_settings{})); !files) {
            section.add(verdict::problem, files.error().within(name).message);
        }
    }
    return {std::move(section)};
}

task<check_report> check_online(environment& env, const replicator_settings& settings) {
    std::map<std::string, examined_cluster> clusters;
    std::vector<task<>> examining;
    for (const auto& [alias, cluster] : clusters_in(settings)) {
        examining.push_back(examine(clusters.try_emplace(alias, env, cluster).first->second));
    }
    co_await when_all(env.loop, std::move(examining));

    check_report report = check_offline(settings);
    for (const auto& [alias, cluster] : clusters) {
        report.push_back(cluster.section);
    }
    known_writers writers;
    for (const flow_settings& flow : settings.flows) {
        examined_cluster& source = clusters.at(flow.source.alias);
        examined_cluster& target = clusters.at(flow.target.alias);
        check_section section = co_await check_flow(flow, source.answers ? &source.client : nullptr,
                                                    target.answers ? &target.client : nullptr);
        find_second_writers(flow, target.client, section, writers);
        report.push_back(std::move(section));
    }
    co_return report;
}

}  // namespace ferry::replicator
