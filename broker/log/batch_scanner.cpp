#include "broker/log/batch_scanner.hpp"

#include <algorithm>

#include "kafka/records/batch_layout.hpp"

namespace ferry::broker {
namespace {

constexpr std::size_t scan_step_bytes = 256 * kib;

}  // namespace

result<kafka::batch_view> batch_scanner::next() {
    TRY_ASSIGN(const kafka::batch_view batch, peek());
    position_ += batch.size;
    ahead_ = ahead_.subspan(batch.size);
    return batch;
}

bool batch_scanner::cut_short() const {
    if (end_ - position_ < kafka::batch_header_bytes) {
        return true;
    }
    const auto header = kafka::read_batch_header(ahead_);
    return header && header->size > end_ - position_;
}

result<bool> batch_scanner::skip_damage(std::int64_t first_offset, std::int64_t last_offset) {
    while (end_ - position_ > kafka::batch_header_bytes) {
        TRY(buffer_at_least(kafka::batch_header_bytes + 1));
        ++position_;
        ahead_ = ahead_.subspan(1);
        const auto base_offset = load_big_endian<std::int64_t>(ahead_.data());
        if (ahead_[kafka::batch_layout::magic] != kafka::current_magic || base_offset < first_offset ||
            base_offset > last_offset) {
            continue;
        }
        const auto candidate = peek();
        if (candidate) {
            return true;
        }
        if (candidate.error().kind != error_kind::malformed) {
            return fail(candidate.error());
        }
    }
    return false;
}

result<kafka::batch_view> batch_scanner::peek() {
    TRY(buffer_at_least(kafka::batch_header_bytes));
    TRY_ASSIGN(const kafka::batch_header header, kafka::read_batch_header(ahead_));
    if (header.magic != kafka::current_magic) {
        return fail(error_kind::malformed, "no batch starts there");
    }
    if (header.size > end_ - position_) {
        return fail(error_kind::malformed, "the batch at offset {} is cut off after {} of its {} bytes",
                    header.base_offset, end_ - position_, header.size);
    }
    TRY(buffer_at_least(header.size));
    const kafka::batch_view batch{header, ahead_.first(header.size)};
    TRY(batch.check_crc());
    return batch;
}

// Or all that is left.
result<> batch_scanner::buffer_at_least(std::size_t count) {
    const std::uint64_t left = end_ - position_;
    if (ahead_.size() >= std::min<std::uint64_t>(count, left)) {
        return {};
    }
    const std::size_t wanted = std::min<std::uint64_t>(std::max(count, scan_step_bytes), left);
    if (buffer_.size() < wanted) {
        buffer_ = shared_bytes::allocate(wanted);
    }
    const byte_span filled = buffer_.writable().first(wanted);
    ahead_ = {};
    TRY(source_->read_exactly_at(position_, filled));
    ahead_ = filled;
    return {};
}

}  // namespace ferry::broker
