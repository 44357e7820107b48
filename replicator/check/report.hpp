#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ferry::replicator {

enum class verdict : std::uint8_t {
    ok,
    warning,  // The flow runs, but with a feature off or a risk to its data.
    problem,  // Some or all of it would not be copied.
};

struct finding {
    verdict level = verdict::ok;
    std::string text;
};

struct topic_listing {
    std::string topic;
    std::string copy;  // Empty if it is skipped.
    std::int32_t partitions = 0;
    std::string reason;
};

// What `ferry check` found out about one cluster or one flow.
struct check_section {
    std::string title;
    std::vector<topic_listing> topics;
    std::vector<finding> findings;

    void add(verdict level, std::string text) { findings.push_back({level, std::move(text)}); }
};

using check_report = std::vector<check_section>;

std::size_t count_of(const check_report& report, verdict level);
std::string report_text(const check_report& report);

}  // namespace ferry::replicator
