#pragma once

#include "base/io/disk.hpp"

namespace ferry::kafka::wire {

// The batches in a fetch reply. A reader always finds them in memory. A broker may leave them in a file
// instead, and they then go from there to the connection.
struct record_set : shared_bytes {
    record_set() = default;
    record_set(shared_bytes bytes) : shared_bytes{std::move(bytes)} {}
    explicit record_set(file_range range) : in_file{std::move(range)} {}

    [[nodiscard]] std::size_t size_on_wire() const { return size() + in_file.size; }

    file_range in_file;
};

}  // namespace ferry::kafka::wire
