#include "kafka/wire/writer.hpp"

#include <algorithm>

#include "base/invariant.hpp"

namespace ferry::kafka::wire {

// Below this, a copy costs less than one more piece in a system call.
constexpr std::size_t splice_bytes_min = 2 * kib;

void writer::varint(std::uint32_t value) {
    for (; value >= 0x80; value >>= 7) {
        own_.push_back(static_cast<std::uint8_t>(value | 0x80));
    }
    own_.push_back(static_cast<std::uint8_t>(value));
}

void writer::raw(byte_view bytes) {
    own_.insert(own_.end(), bytes.begin(), bytes.end());
}

void writer::length(std::int64_t count) {
    if (flexible_) {
        varint(static_cast<std::uint32_t>(count + 1));
    } else {
        integer(static_cast<std::int32_t>(count));
    }
}

void writer::null_string() {
    if (flexible_) {
        varint(0);
    } else {
        integer<std::int16_t>(-1);
    }
}

void writer::string(std::string_view text) {
    text = text.substr(0, INT16_MAX);
    if (flexible_) {
        varint(static_cast<std::uint32_t>(text.size() + 1));
    } else {
        integer(static_cast<std::int16_t>(text.size()));
    }
    raw(as_bytes(text));
}

void writer::bytes(const record_set& content) {
    length(static_cast<std::int64_t>(content.size_on_wire()));
    if (content.in_file.size == 0 && content.size() < splice_bytes_min) {
        raw(content.view());
    } else {
        splices_.push_back({own_.size(), content});
        spliced_bytes_ += content.size_on_wire();
    }
}

void writer::finish_frame() {
    store_big_endian(own_.data(), static_cast<std::int32_t>(size() - sizeof(std::int32_t)));
}

task<result<>> writer::send(stream& to) const {
    const byte_view own{own_};
    std::vector<byte_view> pieces;
    std::size_t done = 0;
    for (const splice& next : splices_) {
        pieces.push_back(own.subspan(done, next.after - done));
        done = next.after;
        if (next.content.in_file.size == 0) {
            pieces.push_back(next.content.view());
        } else {
            CO_TRY(co_await to.write_file(pieces, next.content.in_file));
            pieces.clear();
        }
    }
    if (done < own.size()) {
        pieces.push_back(own.subspan(done));
    }
    co_return co_await to.write(pieces);
}

void writer::append_pieces(std::vector<byte_view>& pieces) const {
    const byte_view own{own_};
    std::size_t done = 0;
    for (const splice& next : splices_) {
        INVARIANT(next.content.in_file.size == 0, "records in a file can only be sent");
        pieces.push_back(own.subspan(done, next.after - done));
        pieces.push_back(next.content.view());
        done = next.after;
    }
    pieces.push_back(own.subspan(done));
}

shared_bytes writer::flatten() const {
    std::vector<byte_view> pieces;
    append_pieces(pieces);
    shared_bytes whole = shared_bytes::allocate(size());
    auto next = whole.writable().begin();
    for (const byte_view piece : pieces) {
        next = std::ranges::copy(piece, next).out;
    }
    return whole;
}

}  // namespace ferry::kafka::wire
