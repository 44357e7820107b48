#include "base/io/disk.hpp"

namespace ferry {

result<> file::read_exactly_at(std::uint64_t position, byte_span into) {
    TRY_ASSIGN(const std::size_t count, read_at(position, into));
    if (count < into.size()) {
        return fail(error_kind::malformed, "the file ends at byte {}, before byte {}", position + count,
                    position + into.size());
    }
    return {};
}

result<shared_bytes> file_range::load() const {
    if (size == 0) {
        return shared_bytes{};
    }
    shared_bytes bytes = shared_bytes::allocate(size);
    TRY(source->read_exactly_at(position, bytes.writable()));
    return bytes;
}

}  // namespace ferry
