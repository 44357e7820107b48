#pragma once

#include "broker/log/compaction.hpp"
#include "broker/log/segment_log.hpp"

namespace ferry::broker {

struct cleaning_request {
    log_config config;
    std::int64_t stable_offset = 0;  // Records from here on may yet be aborted, so they replace nothing.
    std::int64_t now_ms = 0;
    std::size_t decompressed_bytes_max = kafka::decompressed_bytes_default_max;
};

// One round of compaction on one log. It blocks, but appends and reads go on meanwhile.
class log_cleaner {
public:
    // False if the log did not need it.
    static result<bool> clean(segment_log& log, const cleaning_request& request);

private:
    struct candidate {
        std::shared_ptr<segment> files;
        std::int64_t end_offset = 0;
    };

    log_cleaner(segment_log& log, const cleaning_request& request) : log_{log}, request_{request} {}

    result<> choose_segments();
    [[nodiscard]] bool is_due() const;
    [[nodiscard]] bool is_overdue(const segment& dirty) const;
    result<> run_round();
    result<std::int64_t> learn_keys(compaction& round) const;
    [[nodiscard]] std::size_t mergeable(std::span<const candidate> rest) const;
    result<> write_cleaned(compaction& round, std::span<const candidate> run) const;
    result<> copy_kept(compaction& round, const segment& from, segment& to) const;
    result<> replace(std::span<const candidate> run);
    [[nodiscard]] result<> check_not_stopped() const;

    segment_log& log_;
    const cleaning_request& request_;
    std::vector<candidate> candidates_;  // The closed segments from the log's start that may be compacted.
    std::int64_t first_dirty_ = 0;
};

}  // namespace ferry::broker
