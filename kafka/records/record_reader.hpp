#pragma once

#include "kafka/records/batch_view.hpp"
#include "kafka/records/compression/codec_set.hpp"
#include "kafka/records/record.hpp"

namespace ferry::kafka {

// Reads the records of one batch, in any format, without copying them. They last until the reader opens
// another batch or its codec_set decompresses again. It does not check the batch's CRC.
//   TRY(reader.open(batch));
//   for (record_view record; reader.next(record);) { ... }
//   TRY(reader.outcome());
class record_reader {
public:
    explicit record_reader(codec_set& codecs) : codecs_{codecs} {}

    result<> open(const batch_view& batch);
    // False at the end, or at a record that does not parse.
    bool next(record_view& record);
    // Once next() has given false: whether the batch held just the records that it claimed.
    [[nodiscard]] result<> outcome() const;

private:
    codec_set& codecs_;
    scratch_buffer upgraded_;  // An old message's records, in the current format.
    batch_header header_;
    field_cursor input_{{}};
    std::int32_t records_read_ = 0;
};

}  // namespace ferry::kafka
