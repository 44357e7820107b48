#include <snappy.h>

#include "kafka/records/compression/compressor.hpp"
#include "kafka/records/record_fields.hpp"

// Java clients frame snappy as the xerial library does: a header, then blocks with a length in front.
// librdkafka sends one raw block. Every client reads both.
namespace ferry::kafka {
namespace {

// The magic, the format's version, and the oldest version that can read it.
constexpr std::string_view xerial_header{"\x82SNAPPY\0\0\0\0\1\0\0\0\1", 16};
constexpr std::string_view xerial_magic = xerial_header.substr(0, 8);
constexpr std::size_t xerial_block_bytes = 32 * kib;

unpack_outcome unpack_snappy_block(std::string_view block, scratch_buffer& into, std::size_t bytes_max) {
    std::size_t size = 0;
    if (!snappy::GetUncompressedLength(block.data(), block.size(), &size)) {
        return unpack_outcome::corrupt;
    }
    if (size > bytes_max - into.size()) {
        return unpack_outcome::over_limit;
    }
    if (!snappy::RawUncompress(block.data(), block.size(), reinterpret_cast<char*>(into.room(size)))) {
        return unpack_outcome::corrupt;
    }
    into.extend(size);
    return unpack_outcome::done;
}

class snappy_compressor final : public compressor {
public:
    std::size_t packed_size_max(std::size_t plain_size) override {
        const std::size_t blocks = plain_size / xerial_block_bytes + 1;
        const std::size_t block_overhead = sizeof(std::int32_t) + snappy::MaxCompressedLength(0);
        return xerial_header.size() + blocks * block_overhead + snappy::MaxCompressedLength(plain_size);
    }

    std::size_t pack(byte_view plain, byte_span into) override {
        std::uint8_t* at = std::ranges::copy(as_bytes(xerial_header), into.data()).out;
        for (std::size_t from = 0; from < plain.size(); from += xerial_block_bytes) {
            const std::string_view block = as_text(plain).substr(from, xerial_block_bytes);
            std::size_t size = 0;
            snappy::RawCompress(block.data(), block.size(),
                                reinterpret_cast<char*>(at + sizeof(std::int32_t)), &size);
            store_big_endian(at, static_cast<std::int32_t>(size));
            at += sizeof(std::int32_t) + size;
        }
        return at - into.data();
    }

    unpack_outcome unpack(byte_view packed, scratch_buffer& into, const unpack_rules& rules) override {
        if (!as_text(packed).starts_with(xerial_magic)) {
            return unpack_snappy_block(as_text(packed), into, rules.bytes_max);
        }
        field_cursor input{packed};
        while (!input.at_end()) {
            if (as_text(input.rest()).starts_with(xerial_magic)) {  // Streams may follow each other.
                input.take(xerial_header.size());
                continue;
            }
            const byte_view block = input.take(input.big_endian<std::int32_t>());
            const unpack_outcome outcome = unpack_snappy_block(as_text(block), into, rules.bytes_max);
            if (outcome != unpack_outcome::done) {
                return outcome;
            }
        }
        return input.ok() ? unpack_outcome::done : unpack_outcome::corrupt;
    }
};

}  // namespace

std::unique_ptr<compressor> make_snappy_compressor() {
    return std::make_unique<snappy_compressor>();
}

}  // namespace ferry::kafka
