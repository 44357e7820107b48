#include "kafka/records/old_formats.hpp"

#include "kafka/records/batch_layout.hpp"
#include "kafka/records/record_writer.hpp"

namespace ferry::kafka {
namespace {

result<record_content> content_of_old_message(const batch_view& message) {
    field_cursor input{message.bytes.subspan(batch_layout::old_key_length(message.magic))};
    const nullable_view key = input.take_nullable(input.big_endian<std::int32_t>());
    const nullable_view value = input.take_nullable(input.big_endian<std::int32_t>());
    if (!input.ok() || !input.at_end()) {
        return fail(error_kind::malformed, "a message's key and value do not add up to its size");
    }
    return record_content{key, value};
}

// Sets the header's offsets to those written in the messages.
result<> upgrade_message_set(byte_view messages, batch_header& header, scratch_buffer& into) {
    header.record_count = 0;
    for (batch_splitter splitter{messages}; !splitter.rest().empty(); ++header.record_count) {
        TRY_ASSIGN(const batch_view message, splitter.next());
        if (message.magic == current_magic || message.codec != compression::none) {
            return fail(error_kind::malformed, "a compressed message holds another batch");
        }
        if (header.record_count == 0) {
            header.base_offset = message.base_offset;
        }
        const std::int64_t offset_delta = wrapping_subtract(message.base_offset, header.base_offset);
        if (offset_delta < 0 || !std::in_range<std::int32_t>(offset_delta)) {
            return fail(error_kind::malformed, "the offsets inside a compressed message are out of order");
        }
        header.last_offset_delta = static_cast<std::int32_t>(offset_delta);
        TRY_ASSIGN(const record_content content, content_of_old_message(message));
        write_record(into, {wrapping_subtract(message.max_timestamp, header.base_timestamp), offset_delta},
                     content);
    }
    if (header.record_count == 0) {
        return fail(error_kind::malformed, "a compressed message is empty");
    }
    return {};
}

}  // namespace

result<byte_view> upgrade_old_message(const batch_view& message, codec_set& codecs, batch_header& header,
                                      scratch_buffer& into) {
    header = message;
    into.clear();
    if (message.codec == compression::none) {
        TRY(upgrade_message_set(message.bytes, header, into));
        return into.view();
    }

    TRY_ASSIGN(const record_content wrapper, content_of_old_message(message));
    TRY_ASSIGN(const byte_view messages,
               codecs.decompress(message.codec, wrapper.value.value_or(byte_view{}), message.magic));
    TRY(upgrade_message_set(messages, header, into));
    // With magic 1 the inner offsets are relative, and the wrapper has the true offset of the last (KIP-31).
    // Some producers leave the wrapper's at 0.
    if (message.magic == 1 && message.base_offset != 0) {
        header.base_offset = message.base_offset - header.last_offset_delta;
    }
    return into.view();
}

}  // namespace ferry::kafka
