#include <lz4.h>
#include <xxhash.h>

#include "kafka/records/compression/compressor.hpp"
#include "kafka/records/record_fields.hpp"

// The LZ4 frame format, as far as Kafka takes it: independent blocks and no dictionary. The frame is handled
// here because liblz4's frame API cannot read Kafka's first version of it, and stages small blocks through a
// buffer of its own.
namespace ferry::kafka {
namespace {

constexpr std::string_view lz4_magic = "\x04\x22\x4d\x18";
// What Java writes: the magic, independent blocks, at most 64 KiB each, and the checksum of those two.
constexpr std::string_view lz4_usual_header = "\x04\x22\x4d\x18\x60\x40\x82";
constexpr std::size_t lz4_usual_block_bytes = 64 * kib;
constexpr std::uint32_t lz4_stored_flag = 1U << 31;  // In a block's size: the block is not compressed.

// On JSON this is up to a fifth faster than 1, and gives about 3% more bytes.
constexpr int lz4_acceleration = 4;

struct lz4_frame {
    std::size_t block_bytes_max = lz4_usual_block_bytes;
    bool block_checksums = false;
    bool content_checksum = false;
};

std::uint32_t take_lz4_word(field_cursor& input) {
    return std::byteswap(input.big_endian<std::uint32_t>());
}

std::uint8_t* put_lz4_word(std::uint8_t* to, std::uint32_t word) {
    store_big_endian(to, std::byteswap(word));
    return to + sizeof word;
}

std::uint32_t lz4_checksum(byte_view bytes) {
    return XXH32(bytes.data(), bytes.size(), 0);
}

std::optional<lz4_frame> take_lz4_header(field_cursor& input, std::int8_t magic) {
    if (as_text(input.rest()).starts_with(lz4_usual_header)) {
        input.take(lz4_usual_header.size());
        return lz4_frame{};
    }
    const bool is_lz4 = as_text(input.take(lz4_magic.size())) == lz4_magic;
    const byte_view descriptor = input.rest();
    const auto flags = input.big_endian<std::uint8_t>();
    const auto size_code = input.big_endian<std::uint8_t>();
    const bool has_content_size = (flags & 0x08) != 0;
    input.take(has_content_size ? sizeof(std::uint64_t) : 0);
    const byte_view checked = descriptor.first(descriptor.size() - input.rest().size());
    const auto checksum = input.big_endian<std::uint8_t>();

    const bool version_1_independent_blocks = (flags & 0xe3) == 0x60;
    const bool known_block_size = (size_code & 0xcf) == 0x40;
    // With magic 0, Kafka took the checksum over the wrong bytes, and other clients did not (KIP-57).
    const bool intact = magic == 0 || checksum == ((lz4_checksum(checked) >> 8) & 0xff);
    if (!input.ok() || !is_lz4 || !version_1_independent_blocks || !known_block_size || !intact) {
        return std::nullopt;
    }
    return lz4_frame{.block_bytes_max = std::size_t{256} << (2 * (size_code >> 4)),
                     .block_checksums = (flags & 0x10) != 0,
                     .content_checksum = (flags & 0x04) != 0};
}

unpack_outcome unpack_lz4_block(std::string_view block, const lz4_frame& frame, scratch_buffer& into) {
    const int size =
        LZ4_decompress_safe(block.data(), reinterpret_cast<char*>(into.room(frame.block_bytes_max)),
                            static_cast<int>(block.size()), static_cast<int>(frame.block_bytes_max));
    if (size < 0) {
        return unpack_outcome::corrupt;
    }
    into.extend(size);
    return unpack_outcome::done;
}

class lz4_compressor final : public compressor {
public:
    std::size_t packed_size_max(std::size_t plain_size) override {
        const std::size_t words = plain_size / lz4_usual_block_bytes + 2;
        return lz4_usual_header.size() + words * sizeof(std::uint32_t) + plain_size;
    }

    std::size_t pack(byte_view plain, byte_span into) override {
        std::uint8_t* at = std::ranges::copy(as_bytes(lz4_usual_header), into.data()).out;
        for (std::size_t from = 0; from < plain.size(); from += lz4_usual_block_bytes) {
            at = pack_block(as_text(plain).substr(from, lz4_usual_block_bytes), at);
        }
        return put_lz4_word(at, 0) - into.data();
    }

    unpack_outcome unpack(byte_view packed, scratch_buffer& into, const unpack_rules& rules) override {
        field_cursor input{packed};
        const std::optional<lz4_frame> frame = take_lz4_header(input, rules.magic);
        if (!frame) {
            return unpack_outcome::corrupt;
        }
        while (const std::uint32_t word = take_lz4_word(input)) {
            const byte_view block = input.take(word & ~lz4_stored_flag);
            const bool intact = !frame->block_checksums || take_lz4_word(input) == lz4_checksum(block);
            if (!input.ok() || !intact || block.size() > frame->block_bytes_max) {
                return unpack_outcome::corrupt;
            }
            if ((word & lz4_stored_flag) != 0) {
                into.append(block);
            } else if (unpack_lz4_block(as_text(block), *frame, into) != unpack_outcome::done) {
                return unpack_outcome::corrupt;
            }
            if (into.size() > rules.bytes_max) {
                return unpack_outcome::over_limit;
            }
        }
        if (frame->content_checksum) {
            take_lz4_word(input);  // Kafka does not check it, so a stored batch may have any value here.
        }
        return input.ok() ? unpack_outcome::done : unpack_outcome::corrupt;
    }

private:
    // A block that would not shrink is stored as it is.
    std::uint8_t* pack_block(std::string_view block, std::uint8_t* to) {
        const int plain_size = static_cast<int>(block.size());
        const int size = LZ4_compress_fast_extState(&state_, std::to_address(block.begin()),
                                                    reinterpret_cast<char*>(to + sizeof(std::uint32_t)),
                                                    plain_size, plain_size - 1, lz4_acceleration);
        if (size > 0) {
            return put_lz4_word(to, size) + size;
        }
        return std::ranges::copy(as_bytes(block), put_lz4_word(to, plain_size | lz4_stored_flag)).out;
    }

    LZ4_stream_t state_{};
};

}  // namespace

std::unique_ptr<compressor> make_lz4_compressor() {
    return std::make_unique<lz4_compressor>();
}

}  // namespace ferry::kafka
