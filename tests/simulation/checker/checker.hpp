#pragma once

#include <map>
#include <string>

#include "tests/simulation/checker/history.hpp"

namespace ferry::simulation {

struct anomaly {
    int count = 0;
    std::string first;  // What was seen.
};

// By the names that docs/simulation.md defines.
struct verdict {
    std::map<std::string, anomaly> anomalies;

    template <class... Args>
    void add(const std::string& name, fmt::format_string<Args...> text, Args&&... args) {
        if (anomaly& found = anomalies[name]; found.count++ == 0) {
            found.first = fmt::vformat(text, fmt::make_format_args(args...));
        }
    }

    [[nodiscard]] bool is_clean() const { return anomalies.empty(); }
    // One line for each.
    [[nodiscard]] std::string text() const;
};

// Judges a history that ends with every fault healed and every log read. It knows nothing of ferry's code.
verdict judge(const history& events);

}  // namespace ferry::simulation
