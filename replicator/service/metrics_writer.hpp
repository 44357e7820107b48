#pragma once

#include <span>
#include <sstream>
#include <string>
#include <vector>

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "replicator/status/flow_status.hpp"

namespace ferry::replicator {

// Writes one family at a time, since with thousands of partitions each is megabytes.
class metrics_writer {
public:
    using label_list = std::vector<prometheus::ClientMetric::Label>;

    explicit metrics_writer(std::span<const flow_status> flows) : flows_{flows} {}

    // `describe` is called for each flow, and adds that flow's samples.
    template <class Describe>
    void family(prometheus::MetricType type, const char* name, const char* help, const Describe& describe) {
        families_ = {{.name = name, .help = help, .type = type}};
        for (const flow_status& flow : flows_) {
            flow_name_ = flow.name;
            describe(flow);
        }
        prometheus::TextSerializer{}.Serialize(text_, families_);
    }

    template <class Number>
    void add(Number value, label_list labels = {}) {
        prometheus::ClientMetric& sample = new_sample(std::move(labels));
        sample.gauge.value = sample.counter.value = static_cast<double>(value);
    }

    // A value that is not known has no series.
    template <class Number>
    void add(std::optional<Number> value, label_list labels = {}) {
        if (value) {
            add(*value, std::move(labels));
        }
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

}  // namespace ferry::replicator
