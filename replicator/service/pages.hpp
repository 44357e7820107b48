#pragma once

#include "base/http/server.hpp"
#include "replicator/service/flow_set.hpp"
#include "replicator/service/metrics.hpp"

namespace ferry::replicator {

struct metric_choices {
    metric_detail detail = metric_detail::partitions;
    bool mirror_maker_names = false;  // Besides ferry's own.
};

// /metrics, /healthz, /readyz, /livez, and the status page at /. The flows must outlive them.
http::routes pages_of(flow_set& flows, metric_choices metrics = {});

}  // namespace ferry::replicator
