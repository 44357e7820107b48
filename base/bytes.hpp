#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

namespace ferry {

using byte_view = std::span<const std::uint8_t>;
using byte_span = std::span<std::uint8_t>;

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;

inline byte_view as_bytes(std::string_view text) {
    return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(byte_view bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <std::integral T>
T load_big_endian(const std::uint8_t* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return std::endian::native == std::endian::big ? value : std::byteswap(value);
}

template <std::integral T>
void store_big_endian(std::uint8_t* to, T value) {
    value = std::endian::native == std::endian::big ? value : std::byteswap(value);
    std::memcpy(to, &value, sizeof value);
}

// A slice of a reference-counted buffer. Copies and slices share the memory, which is how a batch goes
// from a fetch reply to a produce request without being copied.
class shared_bytes {
public:
    shared_bytes() = default;

    // Bytes that stay valid for as long as `owner` lives.
    shared_bytes(std::shared_ptr<void> owner, byte_span bytes) : owner_{std::move(owner)}, bytes_{bytes} {}

    // The contents are not initialised.
    static shared_bytes allocate(std::size_t size);
    static shared_bytes copy_of(byte_view bytes);
    static shared_bytes copy_of(std::string_view text) { return copy_of(as_bytes(text)); }

    [[nodiscard]] shared_bytes slice(std::size_t from, std::size_t size) const;
    [[nodiscard]] shared_bytes slice(std::size_t from) const { return slice(from, size() - from); }

    [[nodiscard]] byte_view view() const { return bytes_; }
    // Writes are seen by every copy.
    [[nodiscard]] byte_span writable() const { return bytes_; }
    [[nodiscard]] std::size_t size() const { return bytes_.size(); }
    [[nodiscard]] bool empty() const { return bytes_.empty(); }

    friend bool operator==(const shared_bytes& left, const shared_bytes& right) {
        return as_text(left.bytes_) == as_text(right.bytes_);
    }

private:
    std::shared_ptr<void> owner_;
    byte_span bytes_;
};

}  // namespace ferry
