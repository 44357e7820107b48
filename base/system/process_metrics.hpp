#pragma once

#include <string>

namespace ferry {

// The process's own metrics in Prometheus's text format, under the names that its client libraries use. What
// /proc does not tell is left out.
std::string process_metrics_text();

}  // namespace ferry
