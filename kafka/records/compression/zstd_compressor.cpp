#include <zstd.h>
#include <zstd_errors.h>

#include "base/invariant.hpp"
#include "kafka/records/compression/compressor.hpp"

namespace ferry::kafka {
namespace {

class zstd_compressor final : public compressor {
public:
    zstd_compressor() { INVARIANT(packer_ && unpacker_, "out of memory"); }

    std::size_t packed_size_max(std::size_t plain_size) override { return ZSTD_compressBound(plain_size); }

    std::size_t pack(byte_view plain, byte_span into) override {
        const std::size_t size =
            ZSTD_compressCCtx(packer_.get(), into.data(), into.size(), plain.data(), plain.size(), level);
        return ZSTD_isError(size) != 0 ? 0 : size;
    }

    unpack_outcome unpack(byte_view packed, scratch_buffer& into, const unpack_rules& rules) override {
        return unpack_with_growing_room(into, 8 * packed.size(), rules.bytes_max, [&](byte_span room) {
            const std::size_t size =
                ZSTD_decompressDCtx(unpacker_.get(), room.data(), room.size(), packed.data(), packed.size());
            if (ZSTD_isError(size) != 0) {
                return ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall ? unpack_outcome::over_limit
                                                                              : unpack_outcome::corrupt;
            }
            into.extend(size);
            return unpack_outcome::done;
        });
    }

private:
    static constexpr int level = 3;  // Kafka's default.

    std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> packer_{ZSTD_createCCtx(), ZSTD_freeCCtx};
    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> unpacker_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace

std::unique_ptr<compressor> make_zstd_compressor() {
    return std::make_unique<zstd_compressor>();
}

}  // namespace ferry::kafka
