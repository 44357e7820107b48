#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/time.hpp"
#include "checkpoint/lane_state.hpp"
#include "replicator/topics/provisioning.hpp"

namespace ferry::replicator {

// When full, every second one is dropped, which only makes the lag read higher.
inline constexpr std::size_t lag_samples_max = 32;

// A source partition's ends at a moment, or shortly after it.
struct source_ends {
    wall_time time;
    checkpoint::source_offset last_stable;
    checkpoint::source_offset high_watermark;
};

// Works out one partition's caught-up time: the latest moment whose source records are all committed on the
// target. It advances only on evidence, so the lag grows by itself while nothing is heard.
class lag_tracker {
public:
    // Takes in what the journal says. If the position went back or belongs to a new topic, it starts over.
    void follow(const checkpoint::partition_record& record);

    void observe(const source_ends& ends);
    // The last ends stay true as of this clock, until others are observed or the trust is ended. One reply of
    // a fetch session thus confirms all of its silent partitions at once.
    void trust(std::shared_ptr<const wall_time> clock) { clock_ = std::move(clock); }
    void end_trust();
    void observe_fetch(std::int64_t offsets, std::size_t bytes);
    void advance(checkpoint::source_offset position);
    // The timestamp of a record that has only committed ones before it. While a backlog is being copied, this
    // is the only evidence that there is.
    void observe_timestamp(std::int64_t timestamp);
    // The timestamp of the first record that is not copied, by which the source will expire it.
    void observe_next_record(std::int64_t timestamp);

    [[nodiscard]] std::optional<wall_time> caught_up() const;
    [[nodiscard]] std::optional<source_ends> ends() const;
    [[nodiscard]] std::optional<double> lag_seconds(wall_time now) const;
    // Until the source drops the first uncopied record, if copying stopped now. Infinite if it never would.
    [[nodiscard]] std::optional<double> headroom_seconds(const topic_retention& retention,
                                                         wall_time now) const;

private:
    void caught_up_at(wall_time time);
    void measure_rate(const source_ends& ends);

    std::int32_t history_ = 0;
    checkpoint::source_offset position_;
    std::optional<wall_time> caught_up_;

    std::vector<source_ends> ahead_;  // Rising high watermarks that the position has not reached.
    std::optional<source_ends> ends_;
    std::shared_ptr<const wall_time> clock_;
    std::optional<wall_time> next_record_time_;

    std::optional<source_ends> rate_anchor_;
    double offsets_per_second_ = 0;
    double bytes_per_offset_ = 0;
};

}  // namespace ferry::replicator
