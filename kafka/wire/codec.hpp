#pragma once

#include "kafka/wire/reader.hpp"
#include "kafka/wire/writer.hpp"

// Whole messages to and from bytes, with and without the headers that frame them on a connection.
namespace ferry::kafka::wire {

struct request_header {
    std::int16_t key = 0;
    std::int16_t version = 0;
    std::int32_t correlation_id = 0;
    std::string client_id;
};

template <class Message>
shared_bytes encode(const Message& message, std::int16_t version) {
    writer out{version, Message::info.is_flexible(version)};
    write(out, message);
    return out.flatten();
}

// Bytes after the message are ignored, as Kafka does.
template <class Message>
result<Message> decode(reader& in) {
    Message message;
    read(in, message);
    if (in.problem() != nullptr) {
        return fail(error_kind::malformed, "malformed {} message, version {}: {}", Message::info.name,
                    in.version(), in.problem());
    }
    return message;
}

template <class Message>
result<Message> decode(shared_bytes bytes, std::int16_t version) {
    reader in{std::move(bytes), version, Message::info.is_flexible(version)};
    return decode<Message>(in);
}

// A frame up to the end of its header. Write the message, then call finish_frame.
writer begin_request(const message_info& api, std::int16_t version, std::int32_t correlation_id,
                     std::string_view client_id);
writer begin_response(const message_info& api, std::int16_t version, std::int32_t correlation_id);

// Reads the part of the header that all versions share, and drops it from the frame.
result<request_header> take_request_header(shared_bytes& frame);

// These stand at the message, given what follows the client id or the correlation id.
reader open_request(const message_info& api, std::int16_t version, shared_bytes rest);
reader open_response(const message_info& api, std::int16_t version, shared_bytes rest);

}  // namespace ferry::kafka::wire
