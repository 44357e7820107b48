#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include "base/time.hpp"

namespace ferry::replicator {

struct recent_values {
    std::optional<double> last;
    std::optional<double> least;  // These three are absent after a minute without a value.
    std::optional<double> most;
    std::optional<double> mean;
    double weight_per_second = 0;
};

// The values of the last 30 to 60 seconds, as Kafka's own metrics keep them.
class moving_summary {
public:
    void add(instant now, double value, std::int64_t weight = 1);
    [[nodiscard]] recent_values read(instant now) const;

private:
    static constexpr duration window_length = 30s;

    struct window {
        std::int64_t number = -1;
        double weight = 0;
        double sum = 0;
        double least = std::numeric_limits<double>::infinity();
        double most = 0;
    };

    std::array<window, 2> windows_;
    std::optional<double> last_;
};

}  // namespace ferry::replicator
