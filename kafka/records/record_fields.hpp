#pragma once

#include <algorithm>
#include <optional>

#include "base/bytes.hpp"

// The fields inside record batches: zigzag varints, big-endian integers, and bytes with a length in front.
namespace ferry::kafka {

// Null and empty differ: a null value is a tombstone.
using nullable_view = std::optional<byte_view>;

inline constexpr std::size_t zigzag_bytes_max = 10;

constexpr std::uint64_t zigzag(std::int64_t value) {
    return (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
}

constexpr std::size_t zigzag_size(std::int64_t value) {
    return (std::bit_width(zigzag(value) | 1) + 6) / 7;
}

inline std::uint8_t* put_zigzag(std::uint8_t* to, std::int64_t value) {
    std::uint64_t bits = zigzag(value);
    for (; bits >= 0x80; bits >>= 7) {
        *to++ = static_cast<std::uint8_t>(bits | 0x80);
    }
    *to++ = static_cast<std::uint8_t>(bits);
    return to;
}

inline std::size_t sized_field_size(nullable_view bytes) {
    return bytes ? zigzag_size(std::ssize(*bytes)) + bytes->size() : 1;
}

inline std::uint8_t* put_sized_field(std::uint8_t* to, nullable_view bytes) {
    return bytes ? std::copy(bytes->begin(), bytes->end(), put_zigzag(to, std::ssize(*bytes)))
                 : put_zigzag(to, -1);
}

// Offsets and timestamps come from peers, so their arithmetic wraps as Java's does.
constexpr std::int64_t wrapping_add(std::int64_t left, std::int64_t right) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) + static_cast<std::uint64_t>(right));
}

constexpr std::int64_t wrapping_subtract(std::int64_t left, std::int64_t right) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) - static_cast<std::uint64_t>(right));
}

// Reads fields from untrusted bytes. After a bad one it gives zeros and ok() is false, so check once.
class field_cursor {
public:
    explicit field_cursor(byte_view bytes) : at_{bytes.data()}, end_{bytes.data() + bytes.size()} {}

    [[nodiscard]] bool ok() const { return ok_; }
    [[nodiscard]] bool at_end() const { return at_ == end_; }
    [[nodiscard]] byte_view rest() const { return {at_, end_}; }

    byte_view take(std::int64_t count) {
        if (count < 0 || count > end_ - at_) [[unlikely]] {
            give_up();
            return {};
        }
        at_ += count;
        return {at_ - count, at_};
    }

    // A negative length is null.
    nullable_view take_nullable(std::int64_t count) { return count < 0 ? nullable_view{} : take(count); }

    template <std::integral T>
    T big_endian() {
        const byte_view bytes = take(sizeof(T));
        return bytes.empty() ? T{} : load_big_endian<T>(bytes.data());
    }

    std::int64_t varint() {
        std::uint64_t bits = 0;
        for (int shift = 0; shift < 64 && at_ != end_; shift += 7) {
            const std::uint64_t byte = *at_++;
            bits |= (byte & 0x7f) << shift;
            if (byte < 0x80) {
                return static_cast<std::int64_t>((bits >> 1) ^ (0 - (bits & 1)));
            }
        }
        give_up();
        return 0;
    }

    void give_up() {
        ok_ = false;
        at_ = end_;
    }

private:
    const std::uint8_t* at_;
    const std::uint8_t* end_;
    bool ok_ = true;
};

}  // namespace ferry::kafka
