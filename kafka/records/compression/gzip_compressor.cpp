#include <libdeflate.h>

#include "base/invariant.hpp"
#include "kafka/records/compression/compressor.hpp"

namespace ferry::kafka {
namespace {

class gzip_compressor final : public compressor {
public:
    gzip_compressor() { INVARIANT(deflater_ && inflater_, "out of memory"); }

    std::size_t packed_size_max(std::size_t plain_size) override {
        return libdeflate_gzip_compress_bound(deflater_.get(), plain_size);
    }

    std::size_t pack(byte_view plain, byte_span into) override {
        return libdeflate_gzip_compress(deflater_.get(), plain.data(), plain.size(), into.data(),
                                        into.size());
    }

    // Like Java, reads members that follow each other and ignores anything else behind them.
    unpack_outcome unpack(byte_view packed, scratch_buffer& into, const unpack_rules& rules) override {
        unpack_outcome outcome = unpack_outcome::corrupt;
        while (as_text(packed).starts_with("\x1f\x8b")) {
            outcome = unpack_with_growing_room(into, 8 * packed.size(), rules.bytes_max,
                                               [&](byte_span room) { return inflate(packed, room, into); });
            if (outcome != unpack_outcome::done) {
                break;
            }
        }
        return outcome;
    }

private:
    static constexpr int level = 6;  // Kafka's default.

    // Takes one member off the front of `packed`.
    unpack_outcome inflate(byte_view& packed, byte_span room, scratch_buffer& into) {
        std::size_t read = 0;
        std::size_t written = 0;
        const libdeflate_result status = libdeflate_gzip_decompress_ex(
            inflater_.get(), packed.data(), packed.size(), room.data(), room.size(), &read, &written);
        if (status != LIBDEFLATE_SUCCESS) {
            return status == LIBDEFLATE_INSUFFICIENT_SPACE ? unpack_outcome::over_limit
                                                           : unpack_outcome::corrupt;
        }
        packed = packed.subspan(read);
        into.extend(written);
        return unpack_outcome::done;
    }

    std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> deflater_{
        libdeflate_alloc_compressor(level), libdeflate_free_compressor};
    std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater_{
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor};
};

}  // namespace

std::unique_ptr<compressor> make_gzip_compressor() {
    return std::make_unique<gzip_compressor>();
}

}  // namespace ferry::kafka
