#include "broker/groups/group_lag.hpp"

#include <prometheus/metric_family.h>

#include "base/text/printable.hpp"

namespace ferry::broker {

std::vector<prometheus::MetricFamily> group_lag::Collect() const {
    prometheus::MetricFamily lag{.name = "ferry_broker_group_lag_records",
                                 .help = "A partition's high watermark minus a group's committed offset.",
                                 .type = prometheus::MetricType::Gauge};
    groups_.for_each([&](const std::string& id, const group& each) {
        for (const auto& [where, committed] : each.offsets.in_force()) {
            const std::optional<std::int64_t> end = storage_.high_watermark(where);
            if (end && committed.offset >= 0) {
                // Prometheus refuses a whole page for one label that is not UTF-8.
                lag.metric.push_back(
                    {.label = {{"group", printable(id)},
                               {"topic", where.topic},
                               {"partition", std::to_string(where.index)}},
                     .gauge = {static_cast<double>(*end - std::min(*end, committed.offset))}});
            }
        }
    });
    return {lag};
}

}  // namespace ferry::broker
