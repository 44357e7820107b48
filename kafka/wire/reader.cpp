#include "kafka/wire/reader.hpp"

#include <algorithm>

namespace ferry::kafka::wire {

reader::reader(shared_bytes source, std::int16_t version, bool flexible)
    : source_{std::move(source)},
      allocation_left_{std::min(allocation_min + source_.size() * allocation_per_byte, allocation_max)},
      version_{version},
      flexible_{flexible} {}

void reader::reject(const char* problem) {
    if (problem_ == nullptr) {
        problem_ = problem;
    }
    position_ = source_.size();
}

byte_view reader::raw(std::size_t count) {
    if (count > source_.size() - position_) {
        reject("it ends too early");
        return {};
    }
    position_ += count;
    return source_.view().subspan(position_ - count, count);
}

std::uint32_t reader::varint() {
    std::uint32_t value = 0;
    for (int shift = 0; shift < 32; shift += 7) {
        const auto digit = integer<std::uint8_t>();
        value |= (digit & 0x7fU) << shift;
        if (digit < 0x80) {
            return value;
        }
    }
    reject("a varint is too long");
    return 0;
}

std::int64_t reader::length() {
    return flexible_ ? std::int64_t{varint()} - 1 : integer<std::int32_t>();
}

std::optional<std::string_view> reader::string() {
    const std::int64_t size = flexible_ ? length() : integer<std::int16_t>();
    if (size > INT16_MAX) {
        reject("a string is longer than 32,767 bytes");
    }
    return size < 0 ? std::nullopt : std::optional{as_text(raw(size))};
}

shared_bytes reader::bytes() {
    const std::size_t size = raw(std::max<std::int64_t>(length(), 0)).size();
    return size == 0 ? shared_bytes{} : source_.slice(position_ - size, size);
}

std::optional<std::size_t> reader::list_length(std::size_t element_size) {
    const std::int64_t claimed = length();
    if (claimed < 0) {
        return std::nullopt;
    }
    const auto count = static_cast<std::size_t>(claimed);
    if (count > source_.size() - position_ || count * element_size > allocation_left_) {
        reject("a list is longer than the message can hold");
        return 0;
    }
    allocation_left_ -= count * element_size;
    return count;
}

void reader::skip_tagged_fields() {
    for (std::uint32_t left = varint(); left > 0 && problem_ == nullptr; --left) {
        varint();
        raw(varint());
    }
}

}  // namespace ferry::kafka::wire
