#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "replicator/mirror_maker/record_marks.hpp"

namespace ferry::replicator {

// Finds the source record that is the last in a copy. It does no I/O.
//
// What MirrorMaker 2 wrote after its saved position is one run of source records, at the copy's end. So a
// record fits if the source from the saved position up to it ends as the copy does. The true one always fits,
// which makes the first that fits safe: going on after it can repeat records, and cannot skip one.
class tail_match {
public:
    // `tail` has the copy's last records, and is not empty.
    tail_match(std::vector<record_mark> tail, std::optional<std::int64_t> saved)
        : tail_{std::move(tail)}, saved_{saved.value_or(-1)} {}

    // The source's records in order, from the saved one on. Those older than all of the tail may be left out.
    void add(const record_mark& next);
    // Whether the records have long been too new to fit.
    [[nodiscard]] bool has_seen_enough() const;

    [[nodiscard]] std::optional<std::int64_t> first_fit() const { return first_fit_; }
    [[nodiscard]] std::optional<std::int64_t> last_fit() const { return last_fit_; }

private:
    std::vector<record_mark> tail_;
    std::int64_t saved_;
    std::deque<record_mark> run_;  // As many as the tail at most.
    std::optional<std::int64_t> first_fit_;
    std::optional<std::int64_t> last_fit_;
    std::int64_t unlikely_in_a_row_ = 0;
};

}  // namespace ferry::replicator
