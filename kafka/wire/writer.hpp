#pragma once

#include <concepts>
#include <vector>

#include "base/io/network.hpp"
#include "kafka/wire/message.hpp"

namespace ferry::kafka::wire {

// Kafka's primitive types as bytes. Large `bytes` fields are not copied: they stay where they are, and
// become pieces of a gathered write.
class writer {
public:
    writer(std::int16_t version, bool flexible) : version_{version}, flexible_{flexible} {}

    [[nodiscard]] std::int16_t version() const { return version_; }
    [[nodiscard]] bool flexible() const { return flexible_; }

    template <std::integral T>
    void integer(T value) {
        std::array<std::uint8_t, sizeof value> digits;
        store_big_endian(digits.data(), value);
        raw(digits);
    }

    void varint(std::uint32_t value);
    void raw(byte_view bytes);
    // A length of -1 is null.
    void length(std::int64_t count);
    void null_string();
    // Cut at Kafka's limit of 32,767 bytes.
    void string(std::string_view text);
    void bytes(const record_set& content);

    // Fills in the first four bytes with the size of the rest.
    void finish_frame();

    [[nodiscard]] std::size_t size() const { return own_.size() + spliced_bytes_; }
    [[nodiscard]] task<result<>> send(stream& to) const;
    // These two are for messages without records in a file. Pieces last while the writer is unchanged.
    void append_pieces(std::vector<byte_view>& pieces) const;
    [[nodiscard]] shared_bytes flatten() const;

private:
    struct splice {
        std::size_t after;  // This many of our own bytes.
        record_set content;
    };

    std::int16_t version_;
    bool flexible_;
    std::vector<std::uint8_t> own_;
    std::vector<splice> splices_;
    std::size_t spliced_bytes_ = 0;
};

}  // namespace ferry::kafka::wire
