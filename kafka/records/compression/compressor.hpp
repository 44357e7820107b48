#pragma once

#include <memory>

#include "base/error.hpp"
#include "kafka/records/scratch_buffer.hpp"

namespace ferry::kafka {

enum class unpack_outcome : std::uint8_t { done, corrupt, over_limit };

struct unpack_rules {
    std::size_t bytes_max;
    std::int8_t magic;
};

// One compression format, with its reusable contexts. Use it through codec_set.
class compressor {
public:
    virtual ~compressor() = default;

    // The most that pack() can make of this many bytes.
    virtual std::size_t packed_size_max(std::size_t plain_size) = 0;
    // Gives the size written. `into` has packed_size_max() bytes.
    virtual std::size_t pack(byte_view plain, byte_span into) = 0;
    // `into` is empty. It never grows more than one block, at most 4 MiB, past the limit.
    virtual unpack_outcome unpack(byte_view packed, scratch_buffer& into, const unpack_rules& rules) = 0;
};

std::unique_ptr<compressor> make_gzip_compressor();
std::unique_ptr<compressor> make_snappy_compressor();
std::unique_ptr<compressor> make_lz4_compressor();
std::unique_ptr<compressor> make_zstd_compressor();

// For formats that do not reliably say how large the result is: offers `attempt` twice the room each time
// it answers over_limit. That is faster than streaming, since the buffer soon stays large enough.
// Beyond what the buffer keeps it offers all at once: room that is not written takes no memory.
template <class Attempt>
unpack_outcome unpack_with_growing_room(scratch_buffer& into, std::size_t guess, std::size_t bytes_max,
                                        Attempt attempt) {
    const std::size_t room_max = bytes_max - into.size();
    for (std::size_t room = std::max({guess, into.spare(), kib});; room *= 2) {
        room = room > scratch_buffer::kept_bytes_max / 2 ? room_max : std::min(room, room_max);
        const unpack_outcome outcome = attempt(byte_span{into.room(room), room});
        if (outcome != unpack_outcome::over_limit || room == room_max) {
            return outcome;
        }
    }
}

}  // namespace ferry::kafka
