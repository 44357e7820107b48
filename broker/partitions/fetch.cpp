#include "broker/partitions/fetch.hpp"

#include "base/log.hpp"
#include "base/planted_bugs.hpp"

namespace ferry::broker {
namespace {

// Records stay in their file, and go from there to the socket. But less than this is cheaper to copy, and a
// reply may keep only so many files open.
constexpr std::size_t sent_from_file_bytes_min = 32 * kib;
constexpr std::size_t files_in_reply_max = 64;
// A follower is told of a new high watermark this late, unless records come first and carry the news.
constexpr duration watermark_delay = 10ms;

// One partition's part in a trip to the disk.
struct disk_read {
    std::size_t place = 0;  // In the request.
    std::shared_ptr<segment_log> log;
    read_request request;

    result<> outcome;
    kafka::wire::record_set records;
    std::vector<aborted_transaction> aborted;
    std::int64_t next_offset = 0;

    result<> run(bool may_keep_file) {
        TRY_ASSIGN(read_result found, log->read(request));
        if (may_keep_file && found.batches.size >= sent_from_file_bytes_min) {
            TRY(found.batches.source->prefetch(found.batches.position, found.batches.size));
            records = kafka::wire::record_set{std::move(found.batches)};
        } else {
            TRY_ASSIGN(records, found.batches.load());
        }
        aborted = std::move(found.aborted);
        next_offset = found.next_offset;
        return {};
    }
};

std::vector<disk_read> read_in_order(std::vector<disk_read> reads, std::size_t bytes_left) {
    bool first = true;
    std::size_t files_kept = 0;
    for (disk_read& each : reads) {
        each.request.bytes_max = std::min(each.request.bytes_max, bytes_left);
        each.request.at_least_one_batch = first;
        each.next_offset = each.request.offset;
        if (first || each.request.bytes_max >= kafka::batch_header_bytes) {
            each.outcome = each.run(files_kept < files_in_reply_max);
        }
        files_kept += each.records.in_file.source ? 1 : 0;
        bytes_left -= std::min(bytes_left, each.records.size_on_wire());
        first = first && each.records.size_on_wire() == 0;
    }
    return reads;
}

class fetch_operation {
public:
    fetch_operation(event_loop& loop, const local_partitions& partitions,
                    std::span<const fetch_position> positions, fetch_terms terms)
        : loop_{loop},
          positions_{positions},
          terms_{std::move(terms)},
          waiter_{loop, terms_.follower.has_value()} {
        replicas_.reserve(positions.size());
        for (const fetch_position& position : positions) {
            const fetch_key& key = position.key;
            replicas_.push_back(terms_.by_topic_id ? partitions.find_replica(key.topic_id, key.index)
                                                   : partitions.find_replica(key.topic, key.index));
            if (replicas_.back()) {
                (*replicas_.back())->add_waiter(waiter_);
            }
        }
    }

    fetch_operation(const fetch_operation&) = delete;
    fetch_operation& operator=(const fetch_operation&) = delete;

    ~fetch_operation() {
        for (const auto& replica : replicas_) {
            if (replica) {
                (*replica)->remove_waiter(waiter_);
            }
        }
    }

    task<std::vector<fetched_partition>> run() {
        instant deadline = loop_.now() + terms_.wait_max;
        co_await read_all();
        is_first_look_ = false;
        while (!answer_now_ && bytes_ < terms_.bytes_min && loop_.now() < deadline) {
            do {
                if (waiter_.offsets_moved) {
                    deadline = std::min(deadline, loop_.now() + watermark_delay);
                }
            } while (!waiter_.look_again && bytes_ + waiter_.new_bytes < terms_.bytes_min &&
                     co_await waiter_.woken.wait_until(deadline));
            if (waiter_.look_again || waiter_.new_bytes > 0 || waiter_.offsets_moved) {
                co_await read_all();
            }
        }
        if (!terms_.follower) {
            count_traffic();
        }
        co_return std::move(answers_);
    }

private:
    task<> read_all() {
        waiter_.new_bytes = 0;
        waiter_.look_again = false;
        bytes_ = 0;
        answer_now_ = positions_.empty();
        answers_.assign(positions_.size(), {});
        reads_.clear();
        for (std::size_t place = 0; place < positions_.size(); ++place) {
            if (const outcome<> planned = plan_read(place); !planned) {
                refuse_partition(place, planned.error().code);
            }
        }
        if (reads_.empty()) {
            co_return;
        }
        reads_ =
            co_await run_blocking(loop_, [reads = std::move(reads_), bytes = terms_.bytes_max]() mutable {
                return read_in_order(std::move(reads), bytes);
            });
        for (disk_read& each : reads_) {
            take(each);
        }
    }

    [[nodiscard]] outcome<> check_role(const partition& replica, std::int32_t client_epoch) const {
        return terms_.nearer_brokers ? replica.check_readable(client_epoch)
                                     : replica.check_serving(client_epoch);
    }

    // Nothing if the log holds all that the reader has.
    static outcome<std::optional<epoch_end>> find_divergence(const partition& replica,
                                                             const fetch_position& position) {
        if (position.offset < replica.start_offset()) {
            return refuse(error_code::offset_out_of_range);
        }
        if (position.last_fetched_epoch >= 0) {
            const epoch_end end = replica.epochs().end_of(position.last_fetched_epoch, replica.written_end());
            if (end.epoch < 0) {
                return refuse(error_code::offset_out_of_range);
            }
            if (end.epoch < position.last_fetched_epoch || end.end_offset < position.offset) {
                return end;
            }
        }
        if (position.offset > replica.written_end()) {
            return refuse(error_code::offset_out_of_range);
        }
        return std::nullopt;
    }

    [[nodiscard]] std::int32_t nearer_replica(const partition& replica, std::int64_t offset) const {
        for (const std::int32_t id : terms_.nearer_brokers.value_or(node_list{})) {
            if (replica.term() && replica.term()->is_in_sync_at(id, offset)) {
                return id;
            }
        }
        return -1;
    }

    // Gives the offset up to which it may read.
    std::int64_t admit_reader(partition& replica, const fetch_position& position) {
        if (!terms_.follower) {
            const std::int64_t end = replica.readable_end(terms_.level);
            return is_planted(bug::serve_past_stable_offset) ? std::min(end + 1, replica.high_watermark())
                                                             : end;
        }
        if (is_first_look_) {
            replica.note_fetch(*terms_.follower, position);
        }
        answer_now_ = answer_now_ || replica.term()->wants_word_from(terms_.follower->id);
        if (position.high_watermark < replica.high_watermark() ||
            position.start_offset < replica.start_offset()) {
            waiter_.offsets_moved = true;
        }
        return replica.written_end();
    }

    outcome<> plan_read(std::size_t place) {
        if (terms_.may_read) {
            TRY(terms_.may_read(positions_[place].key));
        }
        TRY(replicas_[place]);
        partition& replica = **replicas_[place];
        const fetch_position& position = positions_[place];
        TRY(check_role(replica, position.leader_epoch));
        const auto divergence = find_divergence(replica, position);
        const bool is_on_track = divergence && !*divergence;
        if (!is_on_track && !replica.term()) {
            return refuse(error_code::not_leader_or_follower);  // Only the leader can tell for sure.
        }

        const std::int64_t end = is_on_track ? admit_reader(replica, position) : 0;
        fetched_partition& answer = answers_[place];
        answer.offsets = {replica.start_offset(), replica.last_stable_offset(), replica.high_watermark()};
        TRY_ASSIGN(answer.diverges_at, divergence);
        answer.nearer_replica = is_on_track ? nearer_replica(replica, position.offset) : -1;
        if (answer.diverges_at || answer.nearer_replica >= 0) {
            answer_now_ = true;
            return {};
        }
        if (position.offset < end) {
            reads_.push_back(
                {place, replica.log(),
                 read_request{.offset = position.offset,
                              .offset_end = end,
                              .bytes_max = static_cast<std::size_t>(std::max(position.bytes_max, 0)),
                              .list_aborted = terms_.level == isolation::read_committed}});
        }
        return {};
    }

    void take(disk_read& read) {
        const partition& replica = **replicas_[read.place];
        if (const outcome<> serving = check_role(replica, positions_[read.place].leader_epoch); !serving) {
            return refuse_partition(read.place, serving.error().code);
        }
        if (!read.outcome) {
            if (read.outcome.error().kind == error_kind::refused) {
                return refuse_partition(read.place, error_code::offset_out_of_range);
            }
            log::error("cannot read {}: {}", replica.name().text(), read.outcome.error().message);
            return refuse_partition(read.place, error_code::kafka_storage_error);
        }
        bytes_ += read.records.size_on_wire();
        // A size limit or the end of a segment stopped the read, and waiting would not change that.
        answer_now_ = answer_now_ || (bytes_ > 0 && read.next_offset < read.request.offset_end);
        answers_[read.place].records = read.records;
        if (!is_planted(bug::drop_aborted_list)) {
            answers_[read.place].aborted = std::move(read.aborted);
        }
    }

    void refuse_partition(std::size_t place, error_code code) {
        // A follower that is out of range needs to know the range.
        answers_[place] = {.code = code,
                           .offsets = terms_.follower ? answers_[place].offsets : partition_offsets{}};
        answer_now_ = true;
    }

    void count_traffic() const {
        for (const disk_read& each : reads_) {
            topic_traffic& traffic = (*replicas_[each.place])->topic().traffic;
            traffic.bytes_out += each.records.size_on_wire();
            traffic.records_out += each.next_offset - each.request.offset;
        }
    }

    event_loop& loop_;
    std::span<const fetch_position> positions_;
    fetch_terms terms_;
    record_waiter waiter_;
    std::vector<outcome<std::shared_ptr<partition>>> replicas_;

    std::vector<disk_read> reads_;
    std::vector<fetched_partition> answers_;
    std::size_t bytes_ = 0;
    bool answer_now_ = false;
    bool is_first_look_ = true;
};

}  // namespace

task<std::vector<fetched_partition>> fetch(event_loop& loop, const local_partitions& partitions,
                                           std::span<const fetch_position> positions, fetch_terms terms) {
    fetch_operation operation{loop, partitions, positions, std::move(terms)};
    co_return co_await operation.run();
}

}  // namespace ferry::broker
