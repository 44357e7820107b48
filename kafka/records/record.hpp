#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "kafka/records/record_fields.hpp"

namespace ferry::kafka {

struct record_header {
    std::string_view key;
    nullable_view value;
};

// A record inside a batch, or inside the buffer that the batch was decompressed into.
struct record_view {
    std::int64_t offset = 0;
    std::int64_t timestamp = 0;  // As a consumer sees it: the append time, in a LogAppendTime batch.
    nullable_view key;
    nullable_view value;
    byte_view encoded_headers;
    byte_view body;  // Key, value and headers as they are encoded: the part that is the same in any batch.

    [[nodiscard]] std::vector<record_header> headers() const;
};

}  // namespace ferry::kafka
