#pragma once

#include <optional>
#include <vector>

#include <boost/container/deque.hpp>

#include "checkpoint/offsets.hpp"
#include "kafka/records/committed_filter.hpp"
#include "kafka/records/reencoder.hpp"
#include "replicator/lane/treatment.hpp"

namespace ferry::replicator {

using checkpoint::source_offset;
using checkpoint::target_offset;

// Smaller batches are merged under backlog: a Produce request takes only one batch for each partition, so
// they would cost a request each. Below this many, a few requests in flight carry them as they are.
inline constexpr std::size_t small_batch_bytes = 8 * kib;
inline constexpr std::size_t small_batches_worth_merging = 8;
inline constexpr std::size_t merged_input_bytes_max = 128 * kib;

// A batch for the target.
struct outgoing_batch {
    shared_bytes bytes;
    std::int32_t record_count = 0;
    std::int64_t max_timestamp = kafka::no_timestamp;
    std::vector<kafka::offset_run> runs;  // Where its records lie on the source.
    source_offset source_end;             // The position once it is written.
    bool reencoded = false;
};

// One partition's fetched batches, from the fetch reply until the target has acknowledged them. The memory
// that it holds is bounded by the lane's fetch budget.
class batch_queue {
public:
    // Forgets everything. `epoch` is the source's leader epoch before `position`, or -1.
    void restart(source_offset position, std::int32_t epoch);

    // Takes the records of a fetch from fetch_position(). At a damaged batch it stops, and keeps the others.
    // The batches of the `skipped` producers are passed over, like aborted ones, from `skip_from` on.
    result<> accept(const shared_bytes& records, kafka::committed_filter filter,
                    const std::unordered_set<std::int64_t>& skipped = {}, source_offset skip_from = {});

    // Makes the next batches for the target, by passthrough if that can be. With `one_only` it merges nothing
    // and gives one batch at most.
    result<std::vector<outgoing_batch>> cut(kafka::reencoder& reencoder, const kafka::batch_limits& limits,
                                            bool one_only, treatment* treating = nullptr);
    // Where the last cut ended. One that gives no batch has passed records that need no copying.
    [[nodiscard]] source_offset cut_end() const { return cut_; }
    // What was cut and is not released will be cut again.
    void uncut();
    // The target has everything before `end`.
    void release(source_offset end);
    // Drops what is not released. It will be fetched again.
    void discard();

    // All before it is released, or needs no copying.
    [[nodiscard]] source_offset position() const;
    [[nodiscard]] source_offset fetch_position() const { return fetched_; }
    [[nodiscard]] source_offset cut_position() const;
    [[nodiscard]] bool empty() const { return batches_.empty(); }
    [[nodiscard]] bool has_uncut() const { return next_ < batches_.size(); }
    [[nodiscard]] std::optional<std::int64_t> first_timestamp() const;
    [[nodiscard]] std::int64_t last_timestamp() const {
        return batches_.empty() ? kafka::no_timestamp : batches_.back().view.max_timestamp;
    }

    // The leader epochs that began before position(), each once.
    std::vector<checkpoint::epoch_start> take_passed_epochs();

    // What a queued batch costs besides its bytes.
    static constexpr std::size_t overhead_per_batch = 160;
    [[nodiscard]] std::size_t size() const { return batches_.size(); }

private:
    struct queued_batch {
        kafka::batch_view view;  // Keeps the source's header, which restamping overwrites in the bytes.
        shared_bytes bytes;
        source_offset from;  // The end of the batch before it. That may lie inside this one.
    };

    void note_epoch(std::int32_t epoch);
    [[nodiscard]] std::size_t merge_end() const;
    result<std::vector<outgoing_batch>> reencode(kafka::reencoder& reencoder,
                                                 const kafka::batch_limits& limits, std::size_t end,
                                                 treatment* treating) const;
    void cut_to(source_offset end);

    // Unlike the standard one, it takes no memory until it is used.
    boost::container::deque<queued_batch, void,
                            boost::container::deque_options_t<boost::container::block_size<8>>>
        batches_;
    std::size_t next_ = 0;  // The first batch that is not wholly cut.
    source_offset released_;
    source_offset cut_;
    source_offset fetched_;
    std::int32_t passed_epoch_ = -1;
    std::vector<checkpoint::epoch_start> epochs_ahead_;
};

}  // namespace ferry::replicator
