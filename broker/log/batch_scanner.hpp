#pragma once

#include <memory>
#include <optional>

#include "base/io/disk.hpp"
#include "kafka/records/batch_view.hpp"

namespace ferry::broker {

// Reads a slice of a segment batch by batch, holding little more than one at a time.
//   for (batch_scanner batches{slice}; batches.has_next();) {
//       TRY_ASSIGN(const kafka::batch_view batch, batches.next());
class batch_scanner {
public:
    explicit batch_scanner(file_range slice)
        : source_{std::move(slice.source)}, position_{slice.position}, end_{slice.position + slice.size} {}

    [[nodiscard]] bool has_next() const { return position_ < end_; }
    // The batch lasts until the next call. Bytes that are no whole batch with a right CRC give `malformed`.
    result<kafka::batch_view> next();
    // Of the batch that comes next, or that did not parse.
    [[nodiscard]] std::uint64_t position() const { return position_; }

    // After a `malformed`: whether the slice ends inside the batch, going by its length.
    [[nodiscard]] bool cut_short() const;
    // After a `malformed`: moves to the next sound batch that starts within these offsets, if there is one.
    result<bool> skip_damage(std::int64_t first_offset, std::int64_t last_offset);

private:
    result<> buffer_at_least(std::size_t count);
    result<kafka::batch_view> peek();

    std::shared_ptr<file> source_;
    std::uint64_t position_;
    std::uint64_t end_;
    shared_bytes buffer_;
    byte_view ahead_;  // The buffered bytes from position_ on.
};

}  // namespace ferry::broker
