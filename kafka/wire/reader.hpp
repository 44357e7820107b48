#pragma once

#include <concepts>

#include "kafka/wire/message.hpp"

namespace ferry::kafka::wire {

// Kafka's primitive types from bytes that are not trusted. After the first problem every read gives zero
// or nothing, so a caller checks once, at the end.
class reader {
public:
    // A byte on the wire can stand for a whole struct, so what a message may allocate is limited.
    static constexpr std::size_t allocation_per_byte = 64;
    static constexpr std::size_t allocation_min = 64 * kib;
    static constexpr std::size_t allocation_max = 256 * mib;

    reader(shared_bytes source, std::int16_t version, bool flexible);

    [[nodiscard]] std::int16_t version() const { return version_; }
    [[nodiscard]] bool flexible() const { return flexible_; }

    template <std::integral T>
    T integer() {
        const byte_view digits = raw(sizeof(T));
        return digits.empty() ? T{} : load_big_endian<T>(digits.data());
    }

    std::uint32_t varint();
    byte_view raw(std::size_t count);
    std::optional<std::string_view> string();
    shared_bytes bytes();
    // Nothing for a null list.
    std::optional<std::size_t> list_length(std::size_t element_size);
    void skip_tagged_fields();

    void reject(const char* problem);
    // Null while all is well.
    [[nodiscard]] const char* problem() const { return problem_; }
    [[nodiscard]] std::size_t position() const { return position_; }
    [[nodiscard]] shared_bytes rest() const { return source_.slice(position_); }

private:
    std::int64_t length();

    shared_bytes source_;
    std::size_t position_ = 0;
    std::size_t allocation_left_;
    const char* problem_ = nullptr;
    std::int16_t version_;
    bool flexible_;
};

}  // namespace ferry::kafka::wire
