#include "broker/partitions/partition_metrics.hpp"

namespace ferry::broker {
namespace {

using prometheus::MetricFamily;
using prometheus::MetricType;

template <class Number>
void add_sample(MetricFamily& family, Number value,
                std::vector<prometheus::ClientMetric::Label> labels = {}) {
    prometheus::ClientMetric& sample = family.metric.emplace_back();
    sample.label = std::move(labels);
    (family.type == MetricType::Counter ? sample.counter.value : sample.gauge.value) =
        static_cast<double>(value);
}

MetricFamily traffic_family(const local_partitions& partitions, std::string name, std::string help,
                            std::uint64_t topic_traffic::* count) {
    MetricFamily family{std::move(name), std::move(help), MetricType::Counter};
    for (const auto& [topic_name, topic] : partitions.topics()) {
        add_sample(family, topic.state->traffic.*count, {{"topic", topic_name}});
    }
    return family;
}

MetricFamily single_gauge(std::string name, std::string help, std::size_t value) {
    MetricFamily family{std::move(name), std::move(help), MetricType::Gauge};
    add_sample(family, value);
    return family;
}

}  // namespace

std::vector<MetricFamily> partition_metrics(const local_partitions& partitions, const log_upkeep& upkeep,
                                            const space_guard& space) {
    MetricFamily sizes{"ferry_broker_log_size_bytes", "A partition's segments on disk.", MetricType::Gauge};
    std::size_t offline = 0;
    std::size_t damaged = 0;
    for (const auto& replica : partitions.all()) {
        const topic_partition name = replica->name();
        add_sample(sizes, replica->log()->size_bytes(),
                   {{"topic", name.topic}, {"partition", std::to_string(name.index)}});
        offline += replica->check_usable() ? 0 : 1;
        damaged += upkeep.damaged().contains(name) ? 1 : 0;
    }

    std::vector<MetricFamily> families{
        traffic_family(partitions, "ferry_broker_bytes_in_total", "Bytes of batches appended.",
                       &topic_traffic::bytes_in),
        traffic_family(partitions, "ferry_broker_records_in_total", "Records appended.",
                       &topic_traffic::records_in),
        traffic_family(partitions, "ferry_broker_bytes_out_total", "Bytes of batches fetched.",
                       &topic_traffic::bytes_out),
        traffic_family(partitions, "ferry_broker_records_out_total",
                       "Offsets fetched, markers and compacted records included.",
                       &topic_traffic::records_out),
        single_gauge("ferry_broker_partitions", "Partitions on this node.", sizes.metric.size()),
        single_gauge("ferry_broker_offline_partitions",
                     "Partitions that are not served, after damage or a fault of the disk.", offline),
        single_gauge("ferry_broker_damaged_partitions", "Partitions that are served, but hold damage.",
                     damaged),
        single_gauge("ferry_broker_disk_full", "1 while producers are refused for lack of space.",
                     space.full() ? 1 : 0),
    };
    families.push_back(std::move(sizes));
    return families;
}

std::vector<MetricFamily> replication_metrics(const cluster_image& image, std::int32_t node_id,
                                              bool is_active_controller) {
    std::size_t led = 0;
    std::size_t under_replicated = 0;
    std::size_t under_minimum = 0;
    std::size_t leaderless = 0;
    for (const auto& [name, topic] : image.topics) {
        for (const partition_info& each : topic.partitions) {
            leaderless += is_active_controller && each.leader < 0 ? 1 : 0;
            if (each.leader == node_id) {
                ++led;
                under_replicated += each.in_sync.size() + each.adding.size() < each.replicas.size() ? 1 : 0;
                under_minimum += each.is_under_minimum() ? 1 : 0;
            }
        }
    }
    return {
        single_gauge("ferry_broker_under_replicated_partitions",
                     "Partitions that this node leads, and that have a replica out of sync.",
                     under_replicated),
        single_gauge("ferry_broker_under_minimum_partitions",
                     "Partitions that this node leads, and that refuse acks=all for lack of replicas.",
                     under_minimum),
        single_gauge("ferry_broker_led_partitions", "Partitions that this node leads.", led),
        single_gauge("ferry_broker_leaderless_partitions",
                     "Partitions that no broker serves. Only the active controller counts them.", leaderless),
        single_gauge("ferry_broker_active_controller", "1 on the node that decides the metadata.",
                     is_active_controller ? 1 : 0),
    };
}

}  // namespace ferry::broker
