#include "replicator/service/metrics.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <ranges>

#include "base/text/printable.hpp"
#include "replicator/service/metrics_writer.hpp"

namespace ferry::replicator {
namespace {

using prometheus::MetricType;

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

// Only a lane's holder has series for its partitions, so that a sum over the instances counts each once.
auto partitions_here(const flow_status& flow) {
    return flow.partitions |
           std::views::filter([&flow](const partition_status& each) { return flow.holds(each.lane); });
}

struct partition_metric {
    MetricType type;
    const char* name;
    const char* help;
    std::optional<double> (*value_of)(const partition_status&);
    double (*combine)(double, double);  // For several partitions in one series.
};

template <auto Field>
std::optional<double> field_of(const partition_status& partition) {
    return std::optional{partition.*Field}.transform([](auto value) { return static_cast<double>(value); });
}

std::optional<double> passthrough_records_of(const partition_status& partition) {
    return static_cast<double>(partition.copied_records - partition.reencoded_records);
}

constexpr auto as_sum = [](double left, double right) { return left + right; };
constexpr auto as_most = [](double left, double right) { return std::max(left, right); };
constexpr auto as_least = [](double left, double right) { return std::min(left, right); };

constexpr auto partition_metrics = std::to_array<partition_metric>({
    {MetricType::Gauge, "ferry_lag_seconds",
     "Age of the latest moment whose source records are all committed on the target.",
     field_of<&partition_status::lag_seconds>, as_most},
    {MetricType::Gauge, "ferry_lag_records", "The source's last stable offset minus the position.",
     field_of<&partition_status::lag_records>, as_sum},
    {MetricType::Gauge, "ferry_blocked_records", "Offsets behind an open source transaction.",
     field_of<&partition_status::blocked_records>, as_sum},
    {MetricType::Gauge, "ferry_blocked_seconds", "How long one open source transaction has held up copying.",
     field_of<&partition_status::blocked_seconds>, as_most},
    {MetricType::Gauge, "ferry_retention_headroom_seconds",
     "Time left until the source drops a record that is not copied yet.",
     field_of<&partition_status::retention_headroom_seconds>, as_least},
    {MetricType::Counter, "ferry_copied_records_total", "Records committed on the target.",
     field_of<&partition_status::copied_records>, as_sum},
    {MetricType::Counter, "ferry_copied_bytes_total", "Bytes of batches committed on the target.",
     field_of<&partition_status::copied_bytes>, as_sum},
    {MetricType::Counter, "ferry_passthrough_records_total",
     "Copied records whose batch passed through unchanged.", passthrough_records_of, as_sum},
    {MetricType::Counter, "ferry_reencoded_records_total",
     "Copied records whose batch could not pass through unchanged.",
     field_of<&partition_status::reencoded_records>, as_sum},
    {MetricType::Counter, "ferry_filtered_records_total", "Records that a filter has left out.",
     field_of<&partition_status::filtered_records>, as_sum},
    {MetricType::Counter, "ferry_dead_letters_total",
     "Records that are not in the copy, and have a dead letter.", field_of<&partition_status::dead_letters>,
     as_sum},
    {MetricType::Counter, "ferry_lost_records_total",
     "Offsets that the source dropped before they were copied, over the life of the flow.",
     field_of<&partition_status::lost_records>, as_sum},
});

// Until its journal is read, a partition's counts are not known, and may still be another lane's.
bool has_series(const partition_status& partition, const partition_metric& metric) {
    return partition.position || metric.type != MetricType::Counter;
}

void add_by_partition(metrics_writer& out, const flow_status& flow, const partition_metric& metric) {
    for (const partition_status& each : partitions_here(flow)) {
        out.add(has_series(each, metric) ? metric.value_of(each) : std::nullopt,
                {{"topic", printable(each.topic)}, {"partition", std::to_string(each.partition)}});
    }
}

// By lane, not just by topic: a sum that fell when a lane moved away would look like a counter's reset.
void add_by_lane(metrics_writer& out, const flow_status& flow, const partition_metric& metric) {
    std::map<std::pair<std::string_view, std::int32_t>, std::optional<double>> totals;
    for (const partition_status& each : partitions_here(flow)) {
        if (!has_series(each, metric)) {
            continue;
        }
        const std::optional<double> value = metric.value_of(each);
        const auto [place, is_first] = totals.try_emplace({each.topic, each.lane}, value);
        if (std::optional<double>& total = place->second; !is_first) {
            total = total && value ? std::optional{metric.combine(*total, *value)} : std::nullopt;
        }
    }
    for (const auto& [key, total] : totals) {
        out.add(total, {{"topic", printable(key.first)}, {"lane", std::to_string(key.second)}});
    }
}

void write_progress(metrics_writer& out, metric_detail detail) {
    const auto add = detail == metric_detail::partitions ? add_by_partition : add_by_lane;
    for (const partition_metric& metric : partition_metrics) {
        out.family(metric.type, metric.name, metric.help,
                   [&](const flow_status& flow) { add(out, flow, metric); });
    }
    out.family(MetricType::Gauge, "ferry_flow_lag_seconds",
               "The longest lag of the whole flow, as far as this instance knows.",
               [&](const flow_status& flow) { out.add(flow.lag_seconds()); });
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

void add_halted(metrics_writer& out, const flow_status& flow) {
    for (const cause why : every_value_of<cause>()) {
        const auto has_cause = [why](const auto& each) { return each.halted && each.halted->why == why; };
        out.add(std::ranges::count_if(partitions_here(flow), has_cause),
                {{"cause", std::string{name_of(why)}}});
    }
}

void add_incidents(metrics_writer& out, const flow_status& flow) {
    std::map<std::int32_t, std::map<cause, std::int64_t>> by_lane;
    for (const partition_status& each : partitions_here(flow)) {
        if (!each.position) {
            continue;
        }
        std::map<cause, std::int64_t>& totals = by_lane[each.lane];
        for (const auto& [why, count] : each.incident_counts) {
            totals[why] += count;
        }
    }
    for (auto& [lane, totals] : by_lane) {
        for (const cause why : every_value_of<cause>()) {
            out.add(totals[why], {{"cause", std::string{name_of(why)}}, {"lane", std::to_string(lane)}});
        }
    }
}

void add_errors(metrics_writer& out, const flow_status& flow) {
    for (std::size_t i = 0; i < error_causes.size(); ++i) {
        out.add(flow.source.errors[i], {{"side", "source"}, {"cause", std::string{error_causes[i]}}});
        out.add(flow.target.errors[i], {{"side", "target"}, {"cause", std::string{error_causes[i]}}});
    }
}

void write_trouble(metrics_writer& out) {
    using enum MetricType;
    out.family(Gauge, "ferry_halted_partitions", "Partitions that are stopped by trouble.",
               [&](const flow_status& flow) { add_halted(out, flow); });
    out.family(Counter, "ferry_incidents_total",
               "Breaks in partitions' histories, over the life of the flow.",
               [&](const flow_status& flow) { add_incidents(out, flow); });
    out.family(Gauge, "ferry_blocked_topics", "Selected topics with partitions that have no copy yet.",
               [&](const flow_status& flow) { out.add(flow.blocked_topics.size()); });
    out.family(Counter, "ferry_errors_total", "Attempts that failed, and were tried again.",
               [&](const flow_status& flow) { add_errors(out, flow); });
    out.family(Counter, "ferry_throttled_seconds_total",
               "Time that fetches and writes were made to wait, summed over the connections.",
               [&](const flow_status& flow) {
                   for (std::size_t i = 0; i < throttlers.size(); ++i) {
                       out.add(flow.throttled_seconds[i], {{"by", std::string{throttlers[i]}}});
                   }
               });
}

bool syncs_groups_here(const flow_status& flow) {
    return flow.holds(0);
}

void write_groups(metrics_writer& out) {
    const auto by_group = [&out](const char* name, const char* help, auto describe) {
        out.family(MetricType::Gauge, name, help, [&](const flow_status& flow) {
            for (const group_status& group :
                 syncs_groups_here(flow) ? std::span{flow.groups} : std::span<const group_status>{}) {
                describe(group, prometheus::ClientMetric::Label{"group", printable(group.name)});
            }
        });
    };
    by_group("ferry_checkpoint_age_seconds",
             "Age of the latest moment whose source offsets are all translated.",
             [&](const group_status& group, const auto& label) {
                 out.add(group.checkpoint_age_seconds, {label});
             });
    by_group("ferry_group_lag_records", "Offsets that a group has yet to read, on either side.",
             [&](const group_status& group, const auto& label) {
                 out.add(group.source_lag_records, {label, {"side", "source"}});
                 out.add(group.target_lag_records, {label, {"side", "target"}});
             });
    out.family(MetricType::Gauge, "ferry_groups", "Consumer groups in each state.",
               [&](const flow_status& flow) {
                   if (!syncs_groups_here(flow)) {
                       return;
                   }
                   for (const group_state state : every_value_of<group_state>()) {
                       out.add(std::ranges::count(flow.groups, state, &group_status::state),
                               {{"state", std::string{name_of(state)}}});
                   }
               });
}

// Every instance reads these from the journal. The topics' series go with lane 0, so that none is doubled.
void write_failover(metrics_writer& out) {
    const auto by_topic = [&out](const char* name, const char* help, auto value_of) {
        out.family(MetricType::Gauge, name, help, [&](const flow_status& flow) {
            if (!flow.holds(0)) {
                return;
            }
            for (const failover_topic& each : flow.failover.topics) {
                out.add(std::invoke(value_of, each), {{"topic", printable(each.topic)}});
            }
        });
    };
    by_topic("ferry_stranded_records", "Records that a failover has left on the source.",
             &failover_topic::stranded_records);
    by_topic("ferry_stranded_headroom_seconds",
             "Time left until the source may drop the first stranded record.",
             &failover_topic::stranded_headroom_seconds);
    by_topic("ferry_source_fenced", "1 while applications cannot write the topic on the source.",
             &failover_topic::is_fenced);
    out.family(MetricType::Gauge, "ferry_operation_running", "1 while a failover or one of its kin runs.",
               [&](const flow_status& flow) {
                   if (!flow.lanes.empty()) {
                       out.add(std::ranges::any_of(flow.failover.operations, &operation_summary::is_active));
                   }
               });
}

std::optional<bool> is_reachable(const cluster_status& cluster) {
    return cluster.problem || cluster.cluster_id ? std::optional{!cluster.problem} : std::nullopt;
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
                   out.add(is_reachable(flow.source), {{"side", "source"}});
                   out.add(is_reachable(flow.target), {{"side", "target"}});
               });
    out.family(Gauge, "ferry_config_reload_failed", "1 while the file on disk is not the one in effect.",
               [&](const flow_status& flow) { out.add(flow.config_problem.has_value()); });
    out.family(Gauge, "ferry_lanes", "Lanes that this instance holds.", [&](const flow_status& flow) {
        out.add(std::ranges::count(flow.lanes, true, &lane_status::is_here));
    });
    out.family(Gauge, "ferry_flow_lanes", "Lanes of the whole flow.", [&](const flow_status& flow) {
        if (!flow.lanes.empty()) {
            out.add(flow.lanes.size());
        }
    });
    out.family(Gauge, "ferry_paused_partitions", "Partitions that an operator has paused.",
               [&](const flow_status& flow) {
                   out.add(std::ranges::count(partitions_here(flow), true, &partition_status::paused));
               });
}

}  // namespace

std::string metrics_text(std::span<const flow_status> flows, metric_detail detail) {
    metrics_writer out{flows};
    write_state(out);
    write_trouble(out);
    write_progress(out, detail);
    write_groups(out);
    write_failover(out);
    write_latency(out);
    return out.finish();
}

}  // namespace ferry::replicator
