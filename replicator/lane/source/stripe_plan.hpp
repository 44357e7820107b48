#pragma once

#include <list>

#include "replicator/lane/source/fetch_budget.hpp"
#include "replicator/lane/source/fetch_request.hpp"

namespace ferry::replicator {

// Cuts one partition's backlog into stripes that several connections can fetch at once, and puts them back in
// order. There is no I/O here.
//
// A fetch starts at an offset but ends after so many bytes, so a stripe's size is a guess from the batches
// seen so far. Where the guess is too large, stripes overlap, and the batch queue drops what it has. Where it
// is too small there is a gap, which is fetched next.
class stripe_plan {
public:
    struct order {
        source_offset from;
        std::size_t bytes_expected = 0;
        bool is_ahead = false;  // Its records must wait for others.
    };

    struct delivery {
        fetch::response_partition reply;
        std::shared_ptr<fetch_budget::lease> share;
    };

    // The next stripe to fetch, if there is one. With `reads_ahead` there can be one while others are under
    // way.
    [[nodiscard]] std::optional<order> next(source_offset position, std::size_t bytes_max,
                                            bool reads_ahead) const;
    void begin(const order& sent);
    // Takes the reply to an order, which may have no records.
    void arrive(source_offset from, delivery brought);
    // The reply to an order would have been too large.
    void give_up(source_offset from, std::size_t batch_bytes);
    // What has arrived and joins up with `position`.
    std::optional<delivery> take_due(source_offset position);

    // Learns the sizes of batches, and where the backlog ends.
    void observe(const fetch::response_partition& reply);

    [[nodiscard]] bool is_caught_up(source_offset position) const {
        return stripes_.empty() && end_ && *end_ <= position;
    }
    // Stripes that have arrived wait for one that nobody is fetching.
    [[nodiscard]] bool has_gap_at(source_offset position) const;

private:
    struct stripe {
        source_offset from;
        source_offset to;  // Guessed, until it has arrived.
        std::optional<delivery> arrived;
    };

    [[nodiscard]] order order_for(source_offset from, std::optional<source_offset> to,
                                  std::size_t bytes_max) const;
    [[nodiscard]] std::size_t margin_for(std::size_t bytes) const;
    std::list<stripe>::iterator under_way_from(source_offset from);

    std::list<stripe> stripes_;  // By `from`.
    std::optional<source_offset> end_;
    double bytes_per_offset_ = 0;
    std::size_t batch_bytes_ = 0;  // The largest of late.
};

}  // namespace ferry::replicator
