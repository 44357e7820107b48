#include "kafka/records/record_reader.hpp"

#include "kafka/records/old_formats.hpp"

namespace ferry::kafka {
namespace {

template <class Visit>
void take_record_headers(field_cursor& input, Visit visit) {
    std::int64_t count = input.varint();
    if (count < 0) {
        input.give_up();
    }
    for (; count > 0 && input.ok(); --count) {
        const byte_view key = input.take(input.varint());
        visit(record_header{as_text(key), input.take_nullable(input.varint())});
    }
}

}  // namespace

std::vector<record_header> record_view::headers() const {
    std::vector<record_header> found;
    field_cursor input{encoded_headers};
    take_record_headers(input, [&](const record_header& header) { found.push_back(header); });
    return found;
}

result<> record_reader::open(const batch_view& batch) {
    header_ = batch;
    records_read_ = 0;
    input_ = field_cursor{{}};

    const result<byte_view> records =
        batch.magic == current_magic
            ? codecs_.decompress(batch.codec, batch.bytes.subspan(batch_header_bytes))
            : upgrade_old_message(batch, codecs_, header_, upgraded_);
    if (!records) {
        return fail(records.error().within(fmt::format("the batch at offset {}", batch.base_offset)));
    }
    input_ = field_cursor{*records};
    return {};
}

bool record_reader::next(record_view& record) {
    if (records_read_ == header_.record_count) {
        return false;
    }
    field_cursor fields{input_.take(input_.varint())};
    fields.take(1);  // Attributes, none of which is in use.
    const std::int64_t own_timestamp = wrapping_add(header_.base_timestamp, fields.varint());
    record.timestamp = header_.log_append_time ? header_.max_timestamp : own_timestamp;
    const std::int64_t offset_delta = fields.varint();
    record.offset = wrapping_add(header_.base_offset, offset_delta);
    record.body = fields.rest();
    record.key = fields.take_nullable(fields.varint());
    record.value = fields.take_nullable(fields.varint());
    record.encoded_headers = fields.rest();
    take_record_headers(fields, [](const record_header&) {});

    if (!fields.ok() || !fields.at_end() || !std::in_range<std::int32_t>(offset_delta)) [[unlikely]] {
        input_.give_up();
        return false;
    }
    ++records_read_;
    return true;
}

result<> record_reader::outcome() const {
    if (records_read_ < header_.record_count) {
        return fail(error_kind::malformed, "the batch at offset {}: record {} of {} does not parse",
                    header_.base_offset, records_read_ + 1, header_.record_count);
    }
    if (!input_.at_end()) {
        return fail(error_kind::malformed, "the batch at offset {} has {} bytes left after its {} records",
                    header_.base_offset, input_.rest().size(), header_.record_count);
    }
    return {};
}

}  // namespace ferry::kafka
