#include "base/bytes.hpp"

#include "base/invariant.hpp"

namespace ferry {

shared_bytes shared_bytes::allocate(std::size_t size) {
    auto memory = std::make_shared_for_overwrite<std::uint8_t[]>(size);
    const byte_span bytes{memory.get(), size};
    return {std::move(memory), bytes};
}

shared_bytes shared_bytes::copy_of(byte_view bytes) {
    if (bytes.empty()) {
        return {};
    }
    shared_bytes copy = allocate(bytes.size());
    std::memcpy(copy.bytes_.data(), bytes.data(), bytes.size());
    return copy;
}

shared_bytes shared_bytes::slice(std::size_t from, std::size_t size) const {
    INVARIANT(from <= bytes_.size() && size <= bytes_.size() - from, "a slice lies outside its buffer");
    return {owner_, bytes_.subspan(from, size)};
}

}  // namespace ferry
