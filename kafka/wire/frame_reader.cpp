#include "kafka/wire/frame_reader.hpp"

#include <algorithm>

namespace ferry::kafka::wire {

task<result<std::size_t>> frame_reader::read_size(std::size_t limit) {
    const byte_span buffer{buffer_};
    while (unread_.size() < sizeof(std::uint32_t)) {
        std::copy(unread_.begin(), unread_.end(), buffer.begin());
        unread_ = buffer.first(unread_.size());
        CO_TRY_ASSIGN(const std::size_t count, co_await source_.read_some(buffer.subspan(unread_.size())));
        unread_ = buffer.first(unread_.size() + count);
    }
    const auto size = load_big_endian<std::uint32_t>(unread_.data());
    unread_ = unread_.subspan(sizeof size);
    if (size > limit) {
        co_return fail(error_kind::too_large, "a frame of {} bytes is over the limit of {}", size, limit);
    }
    co_return size;
}

task<result<shared_bytes>> frame_reader::read_body(std::size_t size) {
    shared_bytes frame = shared_bytes::allocate(size);
    const std::size_t buffered = std::min(size, unread_.size());
    std::copy_n(unread_.begin(), buffered, frame.writable().begin());
    unread_ = unread_.subspan(buffered);
    CO_TRY(co_await source_.read_exactly(frame.writable().subspan(buffered)));
    co_return frame;
}

}  // namespace ferry::kafka::wire
