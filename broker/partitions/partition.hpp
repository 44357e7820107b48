#pragma once

#include "broker/log/segment_log.hpp"
#include "broker/log/space_guard.hpp"
#include "broker/metadata/topic_partition.hpp"
#include "broker/partitions/fetch_types.hpp"
#include "broker/partitions/leader_term.hpp"
#include "broker/partitions/shared_trips.hpp"

namespace ferry::broker {

enum class isolation : std::int8_t { read_uncommitted, read_committed };

struct topic_traffic {
    std::uint64_t bytes_in = 0;
    std::uint64_t records_in = 0;
    std::uint64_t bytes_out = 0;
    std::uint64_t records_out = 0;  // Counted in offsets, so with markers and the holes of compaction.
};

// What the partitions of one topic share.
struct topic_state {
    std::string name;
    kafka::uuid id;
    log_config config;
    topic_traffic traffic;
};

// The batches that go to the disk in one write, and share one sync.
struct write_group {
    explicit write_group(event_loop& loop) : finished{loop} {}

    std::vector<stored_batch> batches;
    bool sync = false;
    bool done = false;
    std::int64_t written_end = 0;
    refusal failure{error_code::none};  // Of the batches from written_end on.
    condition finished;
};

// A batch has its place in the log.
struct write_ticket {
    std::int64_t base_offset = 0;
    std::int64_t timestamp = kafka::no_timestamp;
    std::shared_ptr<write_group> group;  // Null for a retry of what is already written.
    std::shared_ptr<leader_term> term;   // Null unless the followers must have it too.
    std::int64_t end_offset = 0;
};

// Waits until the batch is safe, and gives its base offset.
task<outcome<std::int64_t>> await_write(outcome<write_ticket> ticket, instant deadline = instant::max());

// A fetch that waits for records.
struct record_waiter {
    record_waiter(event_loop& loop, bool of_follower) : is_follower{of_follower}, woken{loop} {}

    bool is_follower;  // It reads what is written, and the others what is committed.
    std::size_t new_bytes = 0;
    bool look_again = false;     // Something happened that new_bytes does not tell.
    bool offsets_moved = false;  // For a follower, which must learn of that, though not at once.
    condition woken;
};

// A replica on the event loop. It gives batches their offsets at once, and writes them in the background:
// those that arrive during one write go together in the next. Followers see a batch when its write has ended,
// and clients when all replicas in sync have it. What only a follower does is in partition_copying.cpp.
class partition {
public:
    partition(event_loop& loop, space_guard& space, shared_trips& trips, std::shared_ptr<topic_state> topic,
              std::int32_t index, std::shared_ptr<segment_log> log)
        : loop_{loop},
          space_{space},
          trips_{trips},
          topic_{std::move(topic)},
          index_{index},
          log_{std::move(log)} {}

    // With what recovery found. A failure takes the partition offline.
    void resume(result<log_summary> recovered, std::int64_t known_committed = 0);
    // Makes it the leader or a follower. Without `self`, as while its broker is not registered, it is
    // neither.
    void assign(const partition_info& state, std::optional<std::int32_t> self);
    // Holds writes back while a deleted topic of the same name still has the directory.
    void hold_writes(bool held);
    // Refuses all further work, and waits for the write that is under way.
    task<> close(refusal reason);

    [[nodiscard]] topic_partition name() const { return {topic_->name, index_}; }
    [[nodiscard]] topic_state& topic() const { return *topic_; }
    [[nodiscard]] const std::shared_ptr<segment_log>& log() const { return log_; }
    [[nodiscard]] const producer_table& producers() const { return state_.producers; }
    [[nodiscard]] const epoch_history& epochs() const { return state_.epochs; }
    [[nodiscard]] partition_key key() const { return {topic_->id, index_}; }
    [[nodiscard]] const partition_info& assignment() const { return assignment_; }
    [[nodiscard]] std::int32_t leader_epoch() const { return assignment_.leader_epoch; }
    // Null unless it leads.
    [[nodiscard]] const std::shared_ptr<leader_term>& term() const { return term_; }

    [[nodiscard]] std::int64_t start_offset() const { return state_.start_offset; }
    [[nodiscard]] std::int64_t high_watermark() const { return high_watermark_; }
    [[nodiscard]] std::int64_t written_end() const { return written_end_; }
    [[nodiscard]] std::int64_t last_stable_offset() const;
    [[nodiscard]] std::int64_t readable_end(isolation level) const {
        return level == isolation::read_committed ? last_stable_offset() : high_watermark_;
    }

    // Whether its log is sound and open, whatever its role.
    [[nodiscard]] outcome<> check_usable() const;
    // Whether it leads, for a client that believes in this leader epoch, or in none (-1).
    [[nodiscard]] outcome<> check_serving(std::int32_t client_epoch = -1) const;
    // Likewise, but a follower that is in sync will do (KIP-392).
    [[nodiscard]] outcome<> check_readable(std::int32_t client_epoch) const;

    outcome<write_ticket> append_from_producer(stored_batch batch, bool acks_all);
    outcome<write_ticket> append_from_coordinator(stored_batch batch);
    outcome<write_ticket> append_marker(kafka::transaction_marker marker);
    // See producer_table::expect_retry.
    void expect_retry(const kafka::producer_stamp& producer);
    // Until the batches that have their places now are written, or have failed.
    task<> drain() const;

    // The leader's side of replication.
    void note_fetch(follower_identity from, const fetch_position& position);
    // See leader_term::await_confirmation.
    task<outcome<>> confirm_leadership(instant deadline);
    std::optional<in_sync_proposal> review_followers(const cluster_image& image, duration lag_max);

    // The follower's side. There is no next fetch while it writes or cuts its log.
    [[nodiscard]] std::optional<std::int32_t> followed_leader() const;
    [[nodiscard]] std::optional<fetch_position> next_fetch() const;
    // Takes the leader's answer to that fetch. A failure means that it should pause before it asks again.
    task<result<>> copy(fetch_position asked, fetched_partition answer);
    // Nothing unless the controller has a use for it.
    [[nodiscard]] std::optional<replica_report> report() const;

    task<outcome<>> delete_before(std::int64_t offset);
    void note_start(std::int64_t offset);
    void forget_producers_idle_since(std::int64_t cutoff_ms) {
        state_.producers.forget_idle_since(cutoff_ms);
    }

    void add_waiter(record_waiter& waiter) { waiters_.push_back(&waiter); }
    void remove_waiter(record_waiter& waiter) { std::erase(waiters_, &waiter); }

private:
    void take_role();
    void end_term(refusal reason);
    [[nodiscard]] outcome<> check_epoch(std::int32_t client_epoch) const;
    [[nodiscard]] outcome<> check_enough_replicas() const;
    [[nodiscard]] outcome<> check_admission(const kafka::producer_stamp& producer, bool acks_all) const;
    write_ticket append(stored_batch batch, bool acks_all);
    void enqueue(stored_batch batch, bool sync);
    void advance_watermark();
    void raise_watermark(std::int64_t offset);

    [[nodiscard]] epoch_end log_end() const;
    task<result<>> append_copies(shared_bytes records);
    task<result<>> cut_back_to(std::int64_t offset);
    task<result<>> reshape(std::function<result<>(segment_log&)> change);
    task<> finish_reshaping(std::function<result<>(segment_log&)> change);

    [[nodiscard]] std::shared_ptr<write_group> group_with(std::int64_t offset) const;
    void start_writing();
    task<> write_groups();
    task<> roll_back(error cause);
    task<> sync_after(std::chrono::milliseconds delay);
    void publish(std::span<const stored_batch> written);
    void wake_all();
    [[nodiscard]] std::int64_t now_ms() const { return to_millis(loop_.wall_now()); }

    event_loop& loop_;
    space_guard& space_;
    shared_trips& trips_;
    std::shared_ptr<topic_state> topic_;
    std::int32_t index_;
    std::shared_ptr<segment_log> log_;

    partition_info assignment_;
    std::optional<std::int32_t> self_;
    std::shared_ptr<leader_term> term_;
    std::optional<instant> last_copied_;  // In this leader epoch.
    bool reshaping_ = false;              // Its log is being cut, so it cannot lead yet.
    condition reshaped_{loop_};

    std::optional<refusal> unavailable_;
    log_summary state_;  // Ahead of the log's own by the batches that are not yet written.
    std::int64_t written_end_ = 0;
    std::int64_t high_watermark_ = 0;
    std::size_t uncommitted_bytes_ = 0;      // At least. It only tells readers when to look.
    std::vector<ended_transaction> ending_;  // Their markers are not yet below the high watermark.

    // Every batch has a request or a coordinator waiting for it, so the server's memory budget bounds these.
    std::shared_ptr<write_group> writing_;
    std::shared_ptr<write_group> queued_;
    bool writer_running_ = false;
    bool writes_held_ = false;
    bool sync_scheduled_ = false;
    std::int64_t unsynced_records_ = 0;

    std::vector<record_waiter*> waiters_;
    task_group tasks_{loop_};
};

}  // namespace ferry::broker
