#pragma once

#include <unordered_map>

#include "replicator/failover/failover_context.hpp"
#include "replicator/failover/verify/record_cursor.hpp"
#include "replicator/status/verification.hpp"

namespace ferry::replicator {

// Beyond this many keys that the copy has cleaned, further ones are taken on trust.
inline constexpr std::size_t cleaned_keys_max = 1'000'000;

// Ends are excluded.
struct compared_range {
    checkpoint::partition_record record;
    std::int64_t source_first = 0;
    std::int64_t source_end = 0;
    std::int64_t target_first = 0;
    std::int64_t target_end = 0;
    bool source_is_compacted = false;
    bool target_is_compacted = false;
    std::size_t target_batch_bytes_max = mib;
    bool is_to_the_end = false;  // So nothing but ferry's own records may follow it in a copy.
};

// Walks one partition on both sides, record by record, up to its first difference. The offset map only says
// what kind of difference a mismatch is: records that match need no map.
class comparison {
public:
    comparison(failover_context& context, compared_range range, verification& totals);

    // Reads about a page. Gives false at the end.
    task<result<bool>> go_on();

    [[nodiscard]] std::int64_t source_offset() const { return source_offset_; }
    [[nodiscard]] const std::optional<difference>& found() const { return found_; }
    [[nodiscard]] bool has_passed_over() const { return has_passed_over_; }

    [[nodiscard]] std::int64_t dead_letters() const { return too_large_ + originals_.unreadable(); }

private:
    task<result<bool>> step();

    task<result<>> judge_mismatch(const kept_record* original, const kept_record* copy);
    task<result<>> judge_lone_original(kept_record original);
    task<result<>> judge_lone_copy(kept_record copy);
    task<result<bool>> look_beyond();
    void report_surplus(const kept_record& copy);

    [[nodiscard]] bool is_ferrys(std::int64_t producer_id) const;
    task<result<std::int64_t>> mapped(checkpoint::side given, std::int64_t offset);

    failover_context& context_;
    compared_range range_;
    verification& totals_;
    bool is_shared_;  // Applications have written the copy too, rightly.
    kafka::codec_set codecs_;
    record_cursor originals_;
    record_cursor copies_;
    std::optional<record_cursor> beyond_;  // The copy's records after the range.

    std::int64_t source_offset_;
    // Of the latest records that matched, to tell a repeat from a stranger.
    std::deque<std::size_t> recent_;
    // Keys whose record the copy lacks, each with its offset. A later record of the key must explain that.
    std::unordered_map<std::size_t, std::int64_t> cleaned_keys_;
    bool has_passed_over_ = false;
    std::int64_t too_large_ = 0;
    std::optional<difference> found_;
};

}  // namespace ferry::replicator
