#include "tests/simulation/scenario/faults/cluster_faults.hpp"

#include <numeric>

#include "kafka/wire/alter_partition_reassignments.hpp"
#include "kafka/wire/elect_leaders.hpp"
#include "tests/simulation/scenario/faults/log_files.hpp"

namespace ferry::simulation {
namespace {

using link_list = std::vector<std::pair<std::string, std::string>>;

template <class T>
std::vector<T> shuffled(std::vector<T> items, dice& chance) {
    for (std::size_t left = items.size(); left > 1; --left) {
        std::swap(items[left - 1], items[chance.below(left)]);
    }
    return items;
}

std::vector<std::int32_t> nodes_in_any_order(stage& scene, int first) {
    std::vector<std::int32_t> nodes(scene.script.cluster.nodes - first);
    std::iota(nodes.begin(), nodes.end(), first);
    return shuffled(std::move(nodes), scene.chance());
}

// Both ways between a minority of a region's nodes and the rest.
link_list links_across_a_split(stage& scene, fault_kind kind) {
    const std::string& region = scene.chance().one_of(scene.brokers).region;
    const std::vector<std::int32_t> nodes = nodes_in_any_order(scene, 0);
    const int parted = scene.chance().between(1, scene.script.cluster.nodes / 2);
    link_list links;
    for (const std::int32_t one : std::span{nodes}.first(parted)) {
        scene.note_fault(name_of(kind), scene.script.host_of(region, one));
        for (const std::int32_t other : std::span{nodes}.subspan(parted)) {
            links.emplace_back(scene.script.host_of(region, one), scene.script.host_of(region, other));
            links.emplace_back(scene.script.host_of(region, other), scene.script.host_of(region, one));
        }
    }
    return links;
}

}  // namespace

task<> split_cluster(stage& scene) {
    const link_list links = links_across_a_split(scene, fault_kind::split);
    for (const auto& [from, to] : links) {
        scene.around.net.block(from, to);
    }
    co_await scene.pause(500ms, 8s);
    for (const auto& [from, to] : links) {
        scene.around.net.unblock(from, to);
    }
}

task<> clog_links(stage& scene) {
    const link_list links = links_across_a_split(scene, fault_kind::clog);
    for (const auto& [from, to] : shuffled(links, scene.chance())) {
        scene.around.net.block(from, to);
        co_await scene.pause(0s, 1s);
    }
    for (const auto& [from, to] : shuffled(links, scene.chance())) {
        co_await scene.pause(0s, 1s);
        scene.around.net.unblock(from, to);
    }
}

void lose_logs(service& broker) {
    broker.kill();
    test::memory_disk& disk = broker.machine.disk;
    for (const std::string& segment : segments_of(disk, "")) {
        disk.remove(segment.substr(0, segment.rfind('/'))).value();
    }
    // As the manual says for a replaced volume.
    disk.remove("/data/quorum/last-run").value();
    disk.sync_directory("/data").value();
    std::ignore = disk.sync_directory("/data/quorum");
}

task<> elect_preferred_leaders(stage& scene, observer& clients) {
    const std::string& region = scene.chance().one_of(scene.brokers).region;
    const kafka::wire::elect_leaders::request request{.topic_partitions = std::nullopt};
    if (co_await clients.cluster(region).ask_controller(request)) {
        scene.note_fault(name_of(fault_kind::election), region);
    }
}

task<> reassign_a_partition(stage& scene, observer& clients) {
    dice& chance = scene.chance();
    const std::string& region = chance.one_of(scene.brokers).region;
    kafka::cluster& kafka = clients.cluster(region);
    if (!co_await kafka.refresh_all() || kafka.view().topics.empty()) {
        co_return;
    }
    const auto& [name, topic] = chance.one_of(kafka.view().topics);
    if (topic.partitions.empty()) {
        co_return;
    }
    std::vector<std::int32_t> target = nodes_in_any_order(scene, scene.script.cluster.controllers_only);
    target.resize(chance.one_in(4) ? 2 : 3);
    kafka::wire::alter_partition_reassignments::request request{
        .topics = {{name, {{static_cast<std::int32_t>(chance.below(topic.partitions.size())), target}}}}};
    scene.note_fault(name_of(fault_kind::reassignment), region + '/' + name);
    std::ignore = co_await kafka.ask_controller(request);
    if (chance.one_in(3)) {
        co_await scene.pause(0ms, 300ms);
        request.topics.front().partitions.front().replicas.reset();
        std::ignore = co_await kafka.ask_controller(request);
    }
}

}  // namespace ferry::simulation
