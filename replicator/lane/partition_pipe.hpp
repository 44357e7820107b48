#pragma once

#include <limits>
#include <optional>
#include <vector>

#include <boost/container/deque.hpp>

#include "checkpoint/lane_state.hpp"
#include "replicator/lane/batch_queue.hpp"

namespace ferry::replicator {

// A broker remembers five batches for each producer and partition, so it cannot recognise an older retry.
inline constexpr std::size_t batches_in_flight_max = 5;

struct written_batch {
    std::int64_t records = 0;
    std::int64_t bytes = 0;
    std::int64_t max_timestamp = kafka::no_timestamp;
    bool reencoded = false;
};

// What the target has acknowledged since the last commit.
struct haul {
    checkpoint::partition_progress progress;
    std::vector<written_batch> batches;
    std::int64_t filtered_records = 0;
    std::int64_t dead_letters = 0;
};

// What follows from a failed write, once every batch that was in flight has been answered.
struct setback {
    enum class step : std::uint8_t {
        resend,   // The same bytes, once the leader is known again. The broker drops what it already has.
        split,    // Nothing was written. Smaller batches follow, until the refused record stands alone.
        halt,     // Nothing was written, and nothing more can be. The unwritten rest is dropped.
        recover,  // What the target holds is in doubt. The transaction must not commit.
    };

    step next{};
    error why;
    bool blames_partition = false;  // With `recover`: the same is likely to happen on the next attempt.
    source_offset first_offset;     // Of the first batch that failed,
    std::size_t batch_bytes = 0;    // and its size.
};

// One partition's way from fetched batches to acknowledged ones: sequence numbers, batches in flight, and
// what each answer means. It does no I/O.
class partition_pipe {
public:
    // Goes on from the journal's record. Nothing may be in flight.
    void restart(const checkpoint::partition_record& record);
    void treat_with(std::unique_ptr<treatment> treating) { treatment_ = std::move(treating); }
    // Null if its batches just pass.
    [[nodiscard]] treatment* treating() const { return treatment_.get(); }
    // Until the next restart: the first batch must land here, or somebody else is writing.
    void expect_first_at(target_offset end) { first_expected_ = end; }
    // A commit has put its marker there, though no batch may have been written.
    void note_marker() {
        first_expected_ = first_expected_.transform([](target_offset end) { return end + 1; });
    }
    // A new producer epoch: what was in flight is forgotten, and sequences start at 0.
    void begin_epoch();

    [[nodiscard]] batch_queue& queue() { return queue_; }
    [[nodiscard]] const batch_queue& queue() const { return queue_; }

    [[nodiscard]] bool can_send() const;
    [[nodiscard]] bool has_unanswered() const { return in_flight_ > 0; }
    // Whether a batch may be on the target without an acknowledgement. It must be resent before a commit.
    [[nodiscard]] bool owes_resend() const { return in_flight_ < written_.size(); }

    // The next batch, stamped and counted as in flight, or nothing. It fails on a batch that cannot be
    // decoded, and at an obstacle of its treatment.
    result<std::optional<shared_bytes>> send(kafka::reencoder& reencoder, std::size_t bytes_max,
                                             kafka::producer_stamp producer);

    // Answers come in the order of sending.
    std::optional<setback> acknowledge(target_offset base);
    std::optional<setback> reject(const error& why);

    // Drops what has not been written. Nothing may be in flight.
    void discard();

    haul take_haul();
    // Whether, since this was last asked, a batch landed where the target's log was not known to end.
    bool take_surprise() { return std::exchange(surprised_, false); }
    // Where a batch landed among records that had been copied before, which shows that the log was cut.
    [[nodiscard]] std::optional<target_offset> overlap() const { return overlap_; }

private:
    struct sent_batch {
        outgoing_batch batch;
        bool maybe_stored = false;
    };

    [[nodiscard]] bool isolating() const { return queue_.position() < isolate_until_; }
    [[nodiscard]] setback setback_of(setback::step next, const error& why) const;
    [[nodiscard]] bool may_cut() const;
    void stamp_next(const outgoing_batch& batch, kafka::producer_stamp producer);
    setback conclude_failure();
    void isolate(const outgoing_batch& refused);
    void take_back();

    batch_queue queue_;
    std::unique_ptr<treatment> treatment_;
    boost::container::deque<outgoing_batch> unsent_;
    boost::container::deque<sent_batch>
        written_;  // Stamped, and not acknowledged. The first `in_flight_` are on their way.
    std::size_t in_flight_ = 0;
    std::vector<error> failures_;  // The answers so far, once the first was a failure.

    std::int32_t next_sequence_ = 0;
    std::int32_t acknowledged_sequence_ = 0;
    bool known_to_broker_ = false;
    target_offset target_end_;
    std::optional<target_offset> first_expected_;
    std::optional<target_offset> overlap_;
    bool surprised_ = false;

    source_offset isolate_until_;
    std::int32_t isolating_records_max_ = 0;
    haul haul_;
};

}  // namespace ferry::replicator
