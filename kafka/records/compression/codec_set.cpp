#include "kafka/records/compression/codec_set.hpp"

#include "base/invariant.hpp"

namespace ferry::kafka {

byte_view codec_set::compress(compression kind, byte_view plain) {
    if (kind == compression::none) {
        return plain;
    }
    const std::size_t room = compressed_size_max(kind, plain.size());
    packed_.clear();
    packed_.extend(compressor_for(kind).pack(plain, {packed_.room(room), room}));
    INVARIANT(packed_.size() > 0, "compression cannot fail when it has the room that it asked for");
    return packed_.view();
}

result<byte_view> codec_set::decompress(compression kind, byte_view packed, std::int8_t magic) {
    if (kind == compression::none) {
        return packed;
    }
    if (kind > compression::zstd) {
        return fail(error_kind::unsupported, "compression type {} is unknown", std::to_underlying(kind));
    }
    plain_.clear();
    switch (compressor_for(kind).unpack(packed, plain_, {decompressed_bytes_max_, magic})) {
        case unpack_outcome::done: return plain_.view();
        case unpack_outcome::corrupt: break;
        case unpack_outcome::over_limit:
            return fail(error_kind::too_large, "{} bytes of {} decompress to more than the limit of {} bytes",
                        packed.size(), name_of(kind), decompressed_bytes_max_);
    }
    return fail(error_kind::malformed, "the {} data is corrupt", name_of(kind));
}

std::size_t codec_set::compressed_size_max(compression kind, std::size_t plain_size) {
    return kind == compression::none ? plain_size : compressor_for(kind).packed_size_max(plain_size);
}

compressor& codec_set::compressor_for(compression kind) {
    static constexpr std::array makers{make_gzip_compressor, make_snappy_compressor, make_lz4_compressor,
                                       make_zstd_compressor};
    const std::size_t index = std::to_underlying(kind) - std::to_underlying(compression::gzip);
    INVARIANT(index < makers.size(), "an unknown compression type was not refused");
    if (!compressors_[index]) {
        compressors_[index] = makers[index]();
    }
    return *compressors_[index];
}

}  // namespace ferry::kafka
