#pragma once

#include "kafka/records/batch_view.hpp"
#include "kafka/records/compression/codec_set.hpp"

namespace ferry::kafka {

// Encodes what a message of magic 0 or 1 holds as records of the current format, in `into`, and sets
// `header` to describe them. Logs written before Kafka 0.11 still hold such messages.
result<byte_view> upgrade_old_message(const batch_view& message, codec_set& codecs, batch_header& header,
                                      scratch_buffer& into);

}  // namespace ferry::kafka
