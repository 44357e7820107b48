#pragma once

#include <set>
#include <unordered_map>

#include "broker/log/log_config.hpp"
#include "broker/log/producer_table.hpp"
#include "broker/log/transaction_index.hpp"
#include "kafka/records/batch_builder.hpp"
#include "kafka/records/record_reader.hpp"

namespace ferry::broker {

// About 24 MiB. With more, a round stops early and the next goes on from there.
inline constexpr std::size_t compaction_keys_max = 500'000;

struct compaction_input {
    std::vector<aborted_transaction> aborted;
    producer_table producers;
    std::int64_t now_ms = 0;
    std::int64_t delete_retention_ms = 0;
    std::size_t decompressed_bytes_max = kafka::decompressed_bytes_default_max;
};

// Decides what one round of compaction keeps. It first learns the batches that no round has seen, and then
// filters the log from its start up to the last of those.
class compaction {
public:
    explicit compaction(compaction_input input);

    [[nodiscard]] bool can_learn_more() const { return latest_.size() < compaction_keys_max; }
    result<> learn(const kafka::batch_view& batch);
    // Batches from here on stay as they are.
    void stop_learning_at(std::int64_t offset) { learned_end_ = offset; }

    // What is left of the batch, which may be nothing. It lasts until the next call.
    result<byte_view> filter(const kafka::batch_view& batch);

    // When a tombstone or a marker that was kept can go.
    [[nodiscard]] std::int64_t next_horizon_ms() const { return next_horizon_ms_; }

private:
    // Keys are known by 128 bits of a hash, so that long ones cost no more.
    using key_hash = std::pair<std::uint64_t, std::uint64_t>;
    struct first_half {
        std::size_t operator()(const key_hash& hash) const noexcept { return hash.first; }
    };

    static key_hash hash_of(byte_view key);
    [[nodiscard]] bool is_aborted(const kafka::batch_header& batch) const;
    [[nodiscard]] bool is_superseded(const kafka::record_view& record) const;
    [[nodiscard]] bool horizon_passed(const kafka::batch_header& batch) const;
    [[nodiscard]] bool must_leave_header(const kafka::batch_header& batch) const;

    result<byte_view> filter_marker(const kafka::batch_view& batch);
    result<byte_view> filter_records(const kafka::batch_view& batch);
    template <class Test>
    result<byte_view> rebuild(const kafka::batch_view& batch, bool needs_horizon, Test keeps);
    byte_view without_records(const kafka::batch_view& batch);

    compaction_input input_;
    kafka::codec_set codecs_;
    kafka::record_reader reader_{codecs_};
    kafka::batch_builder builder_{codecs_};
    shared_bytes rebuilt_;

    std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> abort_starts_;  // By producer and marker.
    std::unordered_map<key_hash, std::int64_t, first_half> latest_;
    std::int64_t learned_end_ = 0;
    std::set<std::int64_t> awaiting_marker_;  // Producers with a batch kept since their last marker.
    std::int64_t next_horizon_ms_ = log_config::unlimited;
};

}  // namespace ferry::broker
