#include "cli/demo/screen.hpp"

#include <algorithm>

#include "base/text/printable.hpp"

namespace ferry::cli {

std::string demo_introduction(const demo_addresses& where, const std::string& program) {
    std::string text;
    for (const std::string& note : where.notes) {
        text += note + '\n';
    }
    return text + fmt::format(R"(
Two regions are running. Point any Kafka client at them:

  east  {east}   a made-up shop writes to the topic orders
  west  {west}   the flow east-to-west copies every topic of east here, as east.NAME

In another terminal:

  kcat -b {west} -C -t east.orders -o end
  echo hello | kcat -b {east} -P -t orders
  {program} status --server {control}
  {program} pause east-to-west --server {control}    # then watch the lag, and resume

Status page http://{pages}/ and metrics http://{pages}/metrics
Ctrl-C stops everything.

)",
                              fmt::arg("east", where.east.text()), fmt::arg("west", where.west.text()),
                              fmt::arg("control", where.control.text()), fmt::arg("pages", where.pages.text()),
                              fmt::arg("program", printable(program)));
}

std::string demo_progress(const replicator::flow_status& flow, std::int64_t orders_written) {
    std::int64_t copied = 0;
    std::int64_t lag_records = 0;
    double lag_seconds = 0;
    bool lag_known = !flow.partitions.empty();
    for (const replicator::partition_status& each : flow.partitions) {
        copied += each.copied_records;
        lag_known = lag_known && each.lag_records && each.lag_seconds;
        lag_records += each.lag_records.value_or(0);
        lag_seconds = std::max(lag_seconds, each.lag_seconds.value_or(0));
    }
    return fmt::format("{} {}: {} written, {} copied, lag {}", flow.name, name_of(flow.state), orders_written, copied,
                       lag_known ? fmt::format("{} records, {:.2f} s", lag_records, lag_seconds) : "not known yet");
}

}  // namespace ferry::cli
