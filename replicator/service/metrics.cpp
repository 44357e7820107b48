#include "replicator/service/metrics.hpp"

#include <algorithm>
#include <limits>
#include <sstream>

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "base/text/printable.hpp"

namespace ferry::replicator {
namespace {

using prometheus::MetricType;
using label_list = std::vector<prometheus::ClientMetric::Label>;

// So that each has a series from the start: increase() cannot see a counter's first step otherwise.
template <class Enum>
std::vector<Enum> every_value_of() {
    std::vector<Enum> values;
    for (int number = 0; number <= UINT8_MAX; ++number) {
        if (name_of(static_cast<Enum>(number)) != "unknown") {
            values.push_back(static_cast<Enum>(number));
        }
    }
    return values;
}

// Writes one family at a time, since with thousands of partitions each is megabytes.
class metrics_writer {
public:
    explicit metrics_writer(std::span<const flow_status> flows) : flows_{flows} {}

    // `describe` is called for each flow, and adds that flow's samples.
    template <class Describe>
    void family(MetricType type, const char* name, const char* help, Describe describe) {
        families_ = {{.name = name, .help = help, .type = type}};
        for (const flow_status& flow : flows_) {
            flow_name_ = flow.name;
            describe(flow);
        }
        prometheus::TextSerializer{}.Serialize(text_, families_);
    }

    template <class Value>
    void by_partition(MetricType type, const char* name, const char* help, Value partition_status::* field) {
        family(type, name, help, [&](const flow_status& flow) {
            for (const partition_status& each : flow.partitions) {
                if (const std::optional value = each.*field) {
                    add(*value,
                        {{"topic", printable(each.topic)}, {"partition", std::to_string(each.partition)}});
                }
            }
        });
    }

    template <class Number>
    void add(Number value, label_list labels = {}) {
        prometheus::ClientMetric& sample = new_sample(std::move(labels));
        sample.gauge.value = sample.counter.value = static_cast<double>(value);
    }

    prometheus::ClientMetric& new_sample(label_list labels = {}) {
        labels.insert(labels.begin(), {"flow", flow_name_});
        prometheus::ClientMetric& sample = families_.front().metric.emplace_back();
        sample.label = std::move(labels);
        return sample;
    }

    std::string finish() { return std::move(text_).str(); }

private:
    std::span<const flow_status> flows_;
    std::string flow_name_;
    std::vector<prometheus::MetricFamily> families_;
    std::ostringstream text_;
};

void write_progress(metrics_writer& out) {
    using enum MetricType;
    out.by_partition(Gauge, "ferry_lag_seconds",
                     "Age of the latest moment whose source records are all committed on the target.",
                     &partition_status::lag_seconds);
    out.by_partition(Gauge, "ferry_lag_records", "The source's last stable offset minus the position.",
                     &partition_status::lag_records);
    out.by_partition(Gauge, "ferry_blocked_records", "Offsets behind an open source transaction.",
                     &partition_status::blocked_records);
    out.by_partition(Gauge, "ferry_retention_headroom_seconds",
                     "Time left until the source drops a record that is not copied yet.",
                     &partition_status::retention_headroom_seconds);
    out.by_partition(Counter, "ferry_copied_records_total", "Records committed on the target.",
                     &partition_status::copied_records);
    out.by_partition(Counter, "ferry_copied_bytes_total", "Bytes of batches committed on the target.",
                     &partition_status::copied_bytes);
    out.by_partition(Counter, "ferry_reencoded_records_total",
                     "Copied records whose batch could not pass through unchanged.",
                     &partition_status::reencoded_records);
    out.by_partition(Counter, "ferry_lost_records_total",
                     "Offsets that the source dropped before they were copied, over the life of the flow.",
                     &partition_status::lost_records);
}

void write_latency(metrics_writer& out) {
    out.family(MetricType::Histogram, "ferry_replication_latency_seconds",
               "From a batch's newest timestamp to its commit on the target, for each record.",
               [&](const flow_status& flow) {
                   auto& histogram = out.new_sample().histogram;
                   histogram.sample_sum = flow.latency.sum_seconds;
                   const auto& bounds = latency_histogram::bounds_seconds;
                   for (std::size_t i = 0; i < flow.latency.counts.size(); ++i) {
                       histogram.sample_count += flow.latency.counts[i];
                       histogram.bucket.push_back(
                           {histogram.sample_count,
                            i < bounds.size() ? bounds[i] : std::numeric_limits<double>::infinity()});
                   }
               });
}

std::int64_t count_halted(const flow_status& flow, cause why) {
    return std::ranges::count_if(flow.partitions,
                                 [&](const auto& each) { return each.halted && each.halted->why == why; });
}

std::int64_t count_incidents(const flow_status& flow, cause why) {
    std::int64_t total = 0;
    for (const partition_status& each : flow.partitions) {
        const auto found = each.incident_counts.find(why);
        total += found == each.incident_counts.end() ? 0 : found->second;
    }
    return total;
}

void write_trouble(metrics_writer& out) {
    using enum MetricType;
    const auto by_cause = [&out](std::int64_t (*count)(const flow_status&, cause)) {
        return [&out, count](const flow_status& flow) {
            for (const cause why : every_value_of<cause>()) {
                out.add(count(flow, why), {{"cause", std::string{name_of(why)}}});
            }
        };
    };
    out.family(Gauge, "ferry_halted_partitions", "Partitions that are stopped by trouble.",
               by_cause(count_halted));
    out.family(Counter, "ferry_incidents_total",
               "Breaks in partitions' histories, over the life of the flow.", by_cause(count_incidents));
    out.family(Gauge, "ferry_blocked_topics", "Selected topics with partitions that have no copy yet.",
               [&](const flow_status& flow) { out.add(flow.blocked_topics.size()); });
}

void write_groups(metrics_writer& out) {
    const auto by_group = [&out](const char* name, const char* help, auto describe) {
        out.family(MetricType::Gauge, name, help, [&](const flow_status& flow) {
            for (const group_status& group : flow.groups) {
                describe(group, prometheus::ClientMetric::Label{"group", printable(group.name)});
            }
        });
    };
    by_group("ferry_checkpoint_age_seconds",
             "Age of the latest moment whose source offsets are all translated.",
             [&](const group_status& group, const auto& label) {
                 if (group.checkpoint_age_seconds) {
                     out.add(*group.checkpoint_age_seconds, {label});
                 }
             });
    by_group("ferry_group_lag_records", "Offsets that a group has yet to read, on either side.",
             [&](const group_status& group, const auto& label) {
                 if (group.source_lag_records) {
                     out.add(*group.source_lag_records, {label, {"side", "source"}});
                 }
                 if (group.target_lag_records) {
                     out.add(*group.target_lag_records, {label, {"side", "target"}});
                 }
             });
    out.family(MetricType::Gauge, "ferry_groups", "Consumer groups in each state.",
               [&](const flow_status& flow) {
                   for (const group_state state : every_value_of<group_state>()) {
                       out.add(std::ranges::count(flow.groups, state, &group_status::state),
                               {{"state", std::string{name_of(state)}}});
                   }
               });
}

void write_state(metrics_writer& out) {
    using enum MetricType;
    out.family(Gauge, "ferry_flow_state", "1 for the flow's current state.", [&](const flow_status& flow) {
        for (const flow_state state : every_value_of<flow_state>()) {
            out.add(state == flow.state, {{"state", std::string{name_of(state)}}});
        }
    });
    out.family(Gauge, "ferry_cluster_reachable", "1 while the cluster answers.",
               [&](const flow_status& flow) {
                   out.add(flow.source.cluster_id && !flow.source.problem, {{"side", "source"}});
                   out.add(flow.target.cluster_id && !flow.target.problem, {{"side", "target"}});
               });
    out.family(Gauge, "ferry_config_reload_failed", "1 while the file on disk is not the one in effect.",
               [&](const flow_status& flow) { out.add(flow.config_problem.has_value()); });
    out.family(Gauge, "ferry_lanes", "Lanes that this instance holds.",
               [&](const flow_status& flow) { out.add(flow.lanes.size()); });
    out.family(Gauge, "ferry_paused_partitions", "Partitions that an operator has paused.",
               [&](const flow_status& flow) {
                   out.add(std::ranges::count(flow.partitions, true, &partition_status::paused));
               });
}

}  // namespace

std::string metrics_text(std::span<const flow_status> flows) {
    metrics_writer out{flows};
    write_state(out);
    write_trouble(out);
    write_progress(out);
    write_groups(out);
    write_latency(out);
    return out.finish();
}

}  // namespace ferry::replicator
