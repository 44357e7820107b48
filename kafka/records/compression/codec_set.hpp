#pragma once

#include <array>
#include <memory>

#include "base/error.hpp"
#include "kafka/records/compression/compression.hpp"
#include "kafka/records/compression/compressor.hpp"

namespace ferry::kafka {

// Kafka limits only a batch's compressed size, and a megabyte of zstd can hold gigabytes. Decompression
// stops here with `too_large`. It is 256 times Kafka's default batch limit.
inline constexpr std::size_t decompressed_bytes_default_max = 256 * mib;

// Every codec, with contexts that are made on first use and then reused. Keep one for each thread.
class codec_set {
public:
    explicit codec_set(std::size_t decompressed_bytes_max = decompressed_bytes_default_max)
        : decompressed_bytes_max_{decompressed_bytes_max} {}

    // Both give a view into this object that lasts until the next call of the same function. With
    // compression::none they give their input.
    byte_view compress(compression kind, byte_view plain);
    result<byte_view> decompress(compression kind, byte_view packed, std::int8_t magic = 2);

    // The most that compress() can make of this many bytes.
    std::size_t compressed_size_max(compression kind, std::size_t plain_size);

private:
    compressor& compressor_for(compression kind);

    std::size_t decompressed_bytes_max_;
    std::array<std::unique_ptr<compressor>, 4> compressors_;
    scratch_buffer packed_;
    scratch_buffer plain_;
};

}  // namespace ferry::kafka
