#pragma once

#include <limits>
#include <vector>

#include "kafka/records/batch_builder.hpp"
#include "kafka/records/record_reader.hpp"

namespace ferry::kafka {

struct batch_limits {
    std::size_t bytes_max = mib;  // Of a whole batch, as max.message.bytes counts.
    std::int32_t records_max = std::numeric_limits<std::int32_t>::max();
    std::optional<compression> codec;  // Absent: each batch keeps its own.
};

// Whether a target takes this batch after restamp_batch, with the records from `first_offset` on just as a
// consumer of the source sees them. A single record that is too large passes too, since nothing would help
// it.
bool can_pass_through(const batch_header& batch, std::int64_t first_offset, const batch_limits& limits);

// Records with consecutive offsets on the source.
struct offset_run {
    std::int64_t first = 0;
    std::int64_t count = 0;

    friend bool operator==(const offset_run&, const offset_run&) = default;
};

struct reencoded_batch {
    shared_bytes bytes;  // Dense, CreateTime and without a producer: give it one with restamp_batch.
    std::int32_t record_count = 0;
    std::int64_t max_timestamp = no_timestamp;
    std::vector<offset_run> runs;  // Where its records came from, in order. Never empty.
};

class record_editor {
public:
    virtual ~record_editor() = default;

    // May point the record at other bytes. False leaves it out, and an error stops the batch there.
    virtual result<bool> edit(record_view& record) = 0;
};

// Turns consecutive batches of one partition into batches that a target takes, in the same codec. It closes
// holes, gives records their append time, splits large batches and merges small ones.
//
// A batch ends when its records could pass the byte limit however badly they compress. So it is larger than
// the limit only if it holds a single record. Keep one reencoder for each thread.
class reencoder {
public:
    explicit reencoder(codec_set& codecs) : codecs_{codecs}, reader_{codecs}, builder_{codecs} {}

    // Drops whatever was added and not taken.
    void begin(const batch_limits& limits);

    // Checks the CRC, and adds the records from `first_offset` on. Not for control batches. If a record does
    // not parse, those before it stay added.
    result<> add(const batch_view& batch, std::int64_t first_offset);

    // The same for a batch whose CRC was checked before.
    result<> add_checked(const batch_view& batch, std::int64_t first_offset, record_editor* editor = nullptr);

    // Ends the open batch, and gives all that were made. Adding may go on afterwards.
    std::vector<reencoded_batch> finish();

private:
    void use_codec(compression codec);
    void add_record(const record_view& record);
    void close_batch();

    codec_set& codecs_;
    record_reader reader_;
    batch_builder builder_;
    batch_limits limits_;
    compression codec_ = compression::none;
    std::size_t record_bytes_max_ = 0;  // Before compression.
    reencoded_batch open_;
    std::vector<reencoded_batch> closed_;
};

}  // namespace ferry::kafka
