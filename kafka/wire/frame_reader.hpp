#pragma once

#include <array>

#include "base/io/network.hpp"

namespace ferry::kafka::wire {

// Splits a stream into Kafka's size-prefixed frames. Small frames take one system call between them; a
// large one is read straight into the buffer that its batches will be used from.
class frame_reader {
public:
    explicit frame_reader(stream& source) : source_{source} {}

    // Fails with `too_large` past the limit, before anything is allocated. Follow it with read_body.
    task<result<std::size_t>> read_size(std::size_t limit);
    task<result<shared_bytes>> read_body(std::size_t size);

private:
    stream& source_;
    std::array<std::uint8_t, 4 * kib> buffer_{};
    byte_span unread_;
};

}  // namespace ferry::kafka::wire
