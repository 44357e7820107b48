#include "replicator/check/report.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "base/text/printable.hpp"
#include "base/text/table.hpp"

namespace ferry::replicator {
namespace {

std::string counted(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string listing_text(const std::vector<topic_listing>& topics) {
    table rows;
    for (const bool copied : {true, false}) {
        for (const topic_listing& each : topics) {
            if (copied != each.copy.empty()) {
                rows.push_back({copied ? "copy   " : "skip   ", each.topic, copied ? "to " + each.copy : "",
                                copied ? counted(each.partitions, "partition") : "", each.reason});
            }
        }
    }
    return table_text(rows, "  ");
}

}  // namespace

std::size_t count_of(const check_report& report, verdict level) {
    std::size_t count = 0;
    for (const check_section& section : report) {
        count += std::ranges::count(section.findings, level, &finding::level);
    }
    return count;
}

std::string report_text(const check_report& report) {
    constexpr std::array labels{"ok", "warning", "PROBLEM"};
    std::string text;
    for (const check_section& section : report) {
        text += printable(section.title) + "\n" + listing_text(section.topics);
        for (const finding& each : section.findings) {
            text +=
                fmt::format("  {:7}  {}\n", labels.at(std::to_underlying(each.level)), printable(each.text));
        }
        text += "\n";
    }
    return text + fmt::format("{}, {}\n", counted(count_of(report, verdict::problem), "problem"),
                              counted(count_of(report, verdict::warning), "warning"));
}

}  // namespace ferry::replicator
