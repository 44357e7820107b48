#include "cli/demo/screen.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text/printable.hpp"
#include "base/text/table.hpp"
#include "cli/demo/traffic.hpp"
#include "replicator/selection/topic_selector.hpp"

namespace ferry::cli {

namespace {

std::string role_of(const std::string& region, const std::vector<replicator::flow_settings>& flows) {
    const auto leaves = [&](const replicator::flow_settings& flow) { return flow.source.alias == region; };
    std::string role = std::ranges::any_of(flows, leaves) ? "a made-up shop writes to the topic orders" : "";
    for (const replicator::flow_settings& flow : flows) {
        const replicator::topic_selector selector{flow};
        if (flow.target.alias == region && selector.select(demo_traffic::topic).selected) {
            role += fmt::format("{}{} fills {}", role.empty() ? "" : "; ", flow.name,
                                selector.target_name(demo_traffic::topic));
        }
    }
    return role;
}

}  // namespace

std::string demo_introduction(const demo_addresses& where,
                              const std::vector<replicator::flow_settings>& flows,
                              const std::string& program) {
    std::string text;
    for (const std::string& note : where.notes) {
        text += printable(note) + '\n';
    }
    table regions;
    std::map<std::string, std::string> addresses;
    for (const auto& [name, places] : where.regions) {
        std::vector<std::string> texts;
        std::ranges::transform(places, std::back_inserter(texts), &address::text);
        addresses[name] = fmt::format("{}", fmt::join(texts, ","));
        regions.push_back({name, addresses[name], role_of(name, flows)});
    }
    const replicator::flow_settings& flow = flows.front();
    return text +
           fmt::format(R"(
These regions are running. Point any Kafka client at them:

{regions}
In another terminal:

  kcat -b {target} -C -t {copy} -o end
  echo hello | kcat -b {source} -P -t orders
  {program} status --server {control}

Status page http://{pages}/ and metrics http://{pages}/metrics
The brokers' metrics are on {brokers}
Type `cut {region}` here and watch the lag, then `restore {region}`.
`kill {region} 0` and `start {region} 0` do that to one broker. Ctrl-C stops everything.

)",
                       fmt::arg("regions", table_text(regions, "  ")), fmt::arg("region", flow.source.alias),
                       fmt::arg("source", addresses[flow.source.alias]),
                       fmt::arg("target", addresses[flow.target.alias]),
                       fmt::arg("copy", replicator::topic_selector{flow}.target_name(demo_traffic::topic)),
                       fmt::arg("control", where.control.text()), fmt::arg("pages", where.pages.text()),
                       fmt::arg("brokers", fmt::join(where.broker_pages, ", ")),
                       fmt::arg("program", printable(program)));
}

std::string demo_progress(const replicator::flow_status& flow, std::int64_t orders_written) {
    std::int64_t copied = 0;
    std::int64_t lag_records = 0;
    bool records_known = true;
    for (const replicator::partition_status& each : flow.partitions) {
        copied += each.copied_records;
        records_known = records_known && each.lag_records;
        lag_records += each.lag_records.value_or(0);
    }
    const std::string records = records_known ? std::to_string(lag_records) : "?";
    const std::optional<double> seconds = flow.lag_seconds();
    return fmt::format("{} {}: {} written, {} copied, lag {}", flow.name, name_of(flow.state), orders_written,
                       copied,
                       seconds ? fmt::format("{} records, {:.2f} s", records, *seconds) : "not known yet");
}

}  // namespace ferry::cli
