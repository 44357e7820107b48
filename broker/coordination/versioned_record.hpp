#pragma once

#include <algorithm>

#include "kafka/wire/codec.hpp"

// In the coordinators' topics a key starts with its type and a value with its version, both 16 bits.
namespace ferry::broker {

template <class Message>
shared_bytes encode_with_prefix(std::int16_t prefix, const Message& message, std::int16_t version) {
    kafka::wire::writer out{version, Message::info.is_flexible(version)};
    out.integer(prefix);
    write(out, message);
    return out.flatten();
}

template <class Key>
shared_bytes encode_key(std::int16_t type, const Key& key) {
    return encode_with_prefix(type, key, 0);
}

template <class Value>
shared_bytes encode_value(std::int16_t version, const Value& value) {
    return encode_with_prefix(version, value, version);
}

inline result<std::int16_t> read_prefix(byte_view bytes) {
    if (bytes.size() < sizeof(std::int16_t)) {
        return fail(error_kind::malformed, "a key or value has only {} bytes", bytes.size());
    }
    return load_big_endian<std::int16_t>(bytes.data());
}

template <class Key>
result<Key> decode_key(byte_view bytes) {
    TRY(read_prefix(bytes));
    return kafka::wire::decode<Key>(shared_bytes::copy_of(bytes.subspan(sizeof(std::int16_t))), 0);
}

template <class Value>
result<Value> decode_value(byte_view bytes) {
    TRY_ASSIGN(const std::int16_t version, read_prefix(bytes));
    if (!Value::info.has(version)) {
        return fail(error_kind::unsupported, "a value has version {}, which a newer release wrote", version);
    }
    return kafka::wire::decode<Value>(shared_bytes::copy_of(bytes.subspan(sizeof version)), version);
}

}  // namespace ferry::broker
