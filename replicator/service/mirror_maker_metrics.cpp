#include "replicator/service/mirror_maker_metrics.hpp"

#include <algorithm>
#include <functional>

#include "base/text/printable.hpp"
#include "replicator/service/metrics_writer.hpp"

namespace ferry::replicator {
namespace {

using recent_part = std::optional<double> recent_values::*;

constexpr auto recent_parts = std::to_array<std::pair<std::string_view, recent_part>>({
    {"", &recent_values::last},
    {"_min", &recent_values::least},
    {"_max", &recent_values::most},
    {"_avg", &recent_values::mean},
});

class mirror_maker_page {
public:
    explicit mirror_maker_page(std::span<const flow_status> flows) : out_{flows} {}

    std::string write() {
        write_source_connector();
        write_checkpoint_connector();
        write_clients();
        gauge("kafka_connect_worker_connector_count", "1 for each flow.",
              [&](const flow_status& /*flow*/) { out_.add(1); });
        gauge("kafka_connect_worker_task_count", "Lanes that this instance holds.",
              [&](const flow_status& flow) {
                  out_.add(std::ranges::count(flow.lanes, true, &lane_status::is_here));
              });
        return out_.finish();
    }

private:
    void gauge(const std::string& name, const char* help,
               const std::function<void(const flow_status&)>& describe) {
        out_.family(prometheus::MetricType::Gauge, name.c_str(), help, describe);
    }

    template <class Value>
    void by_copy(std::string_view name, const char* help, Value value_of) {
        gauge(fmt::format("kafka_connect_mirror_mirrorsourceconnector_{}", name), help,
              [&](const flow_status& flow) {
                  for (const partition_status& each : flow.partitions) {
                      if (flow.holds(each.lane)) {
                          out_.add(std::invoke(value_of, each),
                                   {{"source", flow.source.alias},
                                    {"target", flow.target.alias},
                                    {"topic", printable(each.target_topic)},
                                    {"partition", std::to_string(each.partition)}});
                      }
                  }
              });
    }

    void write_source_connector() {
        by_copy("record_count", "Records committed on the target.", &partition_status::copied_records);
        by_copy("byte_count", "Bytes of batches committed on the target.", &partition_status::copied_bytes);
        by_copy("record_rate", "Records a second.",
                [](const auto& each) { return each.recent.latency_ms.weight_per_second; });
        by_copy("byte_rate", "Bytes of batches a second.",
                [](const auto& each) { return each.recent.bytes_per_second; });
        for (const auto& [suffix, part] : recent_parts) {
            by_copy(fmt::format("record_age_ms{}", suffix), "Age of a fetch's newest record.",
                    [&](const auto& each) { return each.recent.age_at_read_ms.*part; });
            by_copy(fmt::format("replication_latency_ms{}", suffix),
                    "From a batch's newest timestamp to its commit on the target.",
                    [&](const auto& each) { return each.recent.latency_ms.*part; });
        }
    }

    void write_checkpoint_connector() {
        for (const auto& [suffix, part] : recent_parts) {
            gauge(
                fmt::format("kafka_connect_mirror_mirrorcheckpointconnector_checkpoint_latency_ms{}", suffix),
                "Time to write a group's checkpoints.", [&](const flow_status& flow) {
                    for (const group_status& group : flow.groups) {
                        out_.add(group.checkpoint_latency_ms.*part, {{"source", flow.source.alias},
                                                                     {"target", flow.target.alias},
                                                                     {"group", printable(group.name)}});
                    }
                });
        }
    }

    // JMX quotes this client id, and Strimzi's dashboard looks for the closing quote.
    static prometheus::ClientMetric::Label consumer_of(const flow_status& flow) {
        return {"clientid",
                fmt::format(R"("{}->{}|replication-consumer")", flow.source.alias, flow.target.alias)};
    }

    void write_clients() {
        gauge("kafka_consumer_fetch_manager_records_lag",
              "The source's last stable offset minus the position.", [&](const flow_status& flow) {
                  for (const partition_status& each : flow.partitions) {
                      if (flow.holds(each.lane)) {
                          out_.add(each.lag_records, {consumer_of(flow),
                                                      {"topic", printable(each.topic)},
                                                      {"partition", std::to_string(each.partition)}});
                      }
                  }
              });
        for (const char* name :
             {"kafka_consumer_incoming_byte_total", "kafka_producer_outgoing_byte_total"}) {
            out_.family(prometheus::MetricType::Counter, name, "Bytes of batches committed on the target.",
                        [&](const flow_status& flow) {
                            std::map<std::int32_t, std::int64_t> by_lane;
                            for (const partition_status& each : flow.partitions) {
                                if (flow.holds(each.lane)) {
                                    by_lane[each.lane] += each.copied_bytes;
                                }
                            }
                            for (const auto& [lane, bytes] : by_lane) {
                                out_.add(bytes, {consumer_of(flow), {"lane", std::to_string(lane)}});
                            }
                        });
        }
    }

    metrics_writer out_;
};

}  // namespace

std::string mirror_maker_metrics_text(std::span<const flow_status> flows) {
    return mirror_maker_page{flows}.write();
}

}  // namespace ferry::replicator
