#pragma once

#include <optional>
#include <vector>

#include "kafka/client/log_access.hpp"
#include "kafka/records/compression/codec_set.hpp"
#include "replicator/subjects/schema_desk.hpp"

namespace ferry::replicator {

// Enough of a record to know its copy.
struct record_mark {
    std::int64_t offset = 0;
    std::int64_t timestamp = 0;
    bool has_own_time = true;  // Not if it had none, or the copy's broker has replaced it.
    std::size_t digest = 0;    // Of the key, the value and the headers.

    [[nodiscard]] bool is_like(const record_mark& other) const {
        return digest == other.digest &&
               (timestamp == other.timestamp || !has_own_time || !other.has_own_time);
    }
};

// An original partition, or its copy.
struct marked_log {
    kafka::cluster& cluster;
    kafka::topic_partition name;
    bool is_copy = false;
    // For a topic with transforms. The original is read as they leave it, and only keys are compared, since
    // another mirror lays a changed value out in its own way.
    schema_desk* editors = nullptr;
    topic_editor* editor = nullptr;

    [[nodiscard]] task<result<std::int64_t>> offset_at(
        std::int64_t timestamp, kafka::isolation level = kafka::isolation::read_uncommitted) const {
        return kafka::list_offset(cluster, name, timestamp, level);
    }
};

// Has both allow for the transforms of the topic, if it has any.
void allow_for_transforms(marked_log& original, marked_log& copy, schema_desk& editors);

// Reads a range of one partition, in pages that grow from small ones.
class mark_reader {
public:
    mark_reader(marked_log log, std::int64_t from, std::int64_t end, kafka::isolation level)
        : log_{std::move(log)}, next_{from}, end_{end}, level_{level} {}

    [[nodiscard]] bool has_more() const { return next_ < end_; }
    // It may be empty. Fails with `in_use` at an open transaction.
    task<result<std::vector<record_mark>>> next_page();
    [[nodiscard]] bool has_met_transactions() const { return has_met_transactions_; }

private:
    marked_log log_;
    std::int64_t next_;
    std::int64_t end_;
    kafka::isolation level_;
    std::int32_t page_bytes_ = 64 * kib;
    bool has_met_transactions_ = false;
    kafka::codec_set codecs_;
};

// The first committed record in that range.
task<result<std::optional<record_mark>>> first_mark(marked_log log, std::int64_t from, std::int64_t end);

// The first record before `end` that is like this one, if its timestamp leads to it within a few pages.
task<result<std::optional<std::int64_t>>> find_like(marked_log log, record_mark wanted, std::int64_t end);

// One side of what another mirror has copied: all of a log before `end`.
struct inherited_part {
    marked_log log;
    std::int64_t end = 0;
};

// Where a reader at `offset` of one part can go on in the other and miss nothing. With no offset map, that is
// the first record there that is like its next one, or else the log's start.
task<result<std::int64_t>> safe_counterpart(inherited_part here, std::int64_t offset, inherited_part there);

}  // namespace ferry::replicator
