#pragma once

#include <memory>
#include <span>

#include "base/async/task.hpp"
#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/io/address.hpp"
#include "base/io/disk.hpp"

namespace ferry {

// A connection, which closes when it is destroyed. One read and one write may be under way at a time,
// and both must end or be cancelled first. A cancelled write leaves it unusable.
class stream {
public:
    virtual ~stream() = default;

    // At least one byte. The end of the stream is an `unreachable` error.
    virtual task<result<std::size_t>> read_some(byte_span into) = 0;
    // The same, where the peer is known to be sending enough to fill `into`. It may wait a moment for that.
    virtual task<result<std::size_t>> read_expected(byte_span into) { return read_some(into); }
    // All of the pieces, in order.
    virtual task<result<>> write(std::span<const byte_view> pieces) = 0;
    // The pieces and then a range that was prefetched. A plain socket sends that without copying it.
    virtual task<result<>> write_file(std::span<const byte_view> before, const file_range& range);
    [[nodiscard]] virtual address peer() const = 0;

    task<result<>> read_exactly(byte_span into) {
        while (!into.empty()) {
            CO_TRY_ASSIGN(const std::size_t count, co_await read_expected(into));
            into = into.subspan(count);
        }
        co_return {};
    }
};

class listener {
public:
    virtual ~listener() = default;

    virtual task<result<std::unique_ptr<stream>>> accept() = 0;
    // With the real port, if port 0 was asked for.
    [[nodiscard]] virtual address local() const = 0;
};

// Belongs to one event loop, and so do the streams that it makes.
class network {
public:
    virtual ~network() = default;

    // Resolves the name afresh, and tries each of its addresses. The caller sets the deadline.
    virtual task<result<std::unique_ptr<stream>>> connect(address to) = 0;
    virtual result<std::unique_ptr<listener>> listen(const address& on) = 0;
};

}  // namespace ferry
