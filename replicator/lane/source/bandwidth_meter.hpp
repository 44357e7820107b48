#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>

#include "base/time.hpp"

namespace ferry::replicator {

// A flow's limit on what it fetches, shared by its lanes' threads. A reply is paid for by
// a pause before the next fetch. Priority topics wait only for their own bytes; the others wait for
// everyone's.
class bandwidth_meter {
public:
    explicit bandwidth_meter(std::size_t bytes_per_second)
        : limit_{static_cast<double>(bytes_per_second)}, rate_{limit_} {}

    // Instances divide the limit as they divide the lanes.
    void take_share(double share) { rate_ = limit_ * share; }

    [[nodiscard]] instant paid_until(bool priority) const {
        return (priority ? priority_until_ : all_until_).load();
    }

    // `began` is when the fetch was sent, since the time on the wire counts toward its price.
    // Negative bytes give back what was paid in advance.
    void charge(std::int64_t bytes, instant began, bool priority) {
        const auto price = std::chrono::duration_cast<duration>(
            std::chrono::duration<double>{static_cast<double>(bytes) / rate_});
        add(all_until_, began, price);
        if (priority) {
            add(priority_until_, began, price);
        }
    }

    // A larger reply would hold up the next fetch, and with it the live topics, for too long.
    [[nodiscard]] std::size_t reply_bytes_max() const { return static_cast<std::size_t>(rate_ / 8); }

private:
    static void add(std::atomic<instant>& until, instant began, duration price) {
        for (instant seen = until; !until.compare_exchange_weak(seen, std::max(seen, began) + price);) {
        }
    }

    double limit_;
    std::atomic<double> rate_;
    std::atomic<instant> all_until_;
    std::atomic<instant> priority_until_;
};

}  // namespace ferry::replicator
