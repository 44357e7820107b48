#include "kafka/records/batch_view.hpp"

#include <libdeflate.h>

#include "kafka/records/batch_layout.hpp"
#include "kafka/records/crc32c.hpp"

namespace ferry::kafka {

result<batch_view> batch_view::parse(byte_view bytes) {
    TRY_ASSIGN(const batch_header header, read_batch_header(bytes));
    if (header.size > bytes.size()) {
        return fail(error_kind::malformed, "the batch at offset {} is cut off after {} of its {} bytes",
                    header.base_offset, bytes.size(), header.size);
    }
    return batch_view{header, bytes.first(header.size)};
}

result<> batch_view::check_crc() const {
    const byte_view covered =
        bytes.subspan(magic == current_magic ? batch_layout::attributes : batch_layout::magic);
    const std::uint32_t computed =
        magic == current_magic ? crc32c(covered) : libdeflate_crc32(0, covered.data(), covered.size());
    if (computed != crc) {
        return fail(error_kind::malformed,
                    "the batch at offset {} is corrupt: its CRC is {:08x}, but its bytes give {:08x}",
                    base_offset, crc, computed);
    }
    return {};
}

bool batch_splitter::has_next() const {
    // A negative length counts as present, so that next() reports it.
    return rest_.size() >= batch_prefix_bytes &&
           std::cmp_less_equal(load_big_endian<std::int32_t>(rest_.data() + batch_layout::length),
                               rest_.size() - batch_prefix_bytes);
}

result<batch_view> batch_splitter::next() {
    result<batch_view> batch = batch_view::parse(rest_);
    if (batch) {
        rest_ = rest_.subspan(batch->size);
    }
    return batch;
}

}  // namespace ferry::kafka
