#include "tests/simulation/scenario/clients/records.hpp"

#include "kafka/records/batch_builder.hpp"
#include "kafka/records/record_reader.hpp"

namespace ferry::simulation {
namespace {

constexpr std::string_view shared_key_prefix = "shared-";

// A broker refuses what is over an hour ahead. What is ahead by less than a backlog's age can pass for its
// time (docs/mirroring.md).
duration timestamp_error(const plan& chosen, dice& chance) {
    if (!chosen.has(trait::odd_timestamps) || !chance.one_in(4)) {
        return {};
    }
    return chance.one_in(2) ? chance.between(10min, 50min) : -chance.between(0h, 10'000h);
}

std::string name_of_record(const kafka::record_view& record) {
    const bool is_in_key = record.key && !as_text(*record.key).starts_with(shared_key_prefix);
    return std::string{as_text(is_in_key ? *record.key : record.value.value_or(as_bytes("nameless")))};
}

std::string content_of(std::int64_t timestamp, const kafka::record_content& content) {
    std::string all = std::to_string(timestamp);
    const auto add = [&](const kafka::nullable_view& field) {
        all += field ? fmt::format("|{}:{}", field->size(), as_text(*field)) : "|null";
    };
    add(content.key);
    add(content.value);
    for (const kafka::record_header& header : content.headers) {
        add(as_bytes(header.key));
        add(header.value);
    }
    return digest_of(all);
}

}  // namespace

shared_bytes make_batch(history& sends, const kafka::producer_stamp& producer, wall_time now,
                        const plan& chosen, dice& chance) {
    kafka::codec_set codecs;
    kafka::batch_builder builder{codecs};
    builder.begin({.codec = static_cast<kafka::compression>(chance.between(0, 4)), .producer = producer});
    for (event& send : sends) {
        const std::string filler(chance.one_in(5) ? 0 : chance.below(200), 'x');
        const std::array headers{kafka::record_header{"trace", as_bytes(send.record)},
                                 kafka::record_header{"flag", std::nullopt}};
        kafka::record_content content{.key = as_bytes(send.record),
                                      .value = as_bytes(filler),
                                      .headers = std::span{headers}.first(chance.below(3))};
        if (chosen.has(trait::compacted) && chance.one_in(2)) {
            send.key = fmt::format("{}{}", shared_key_prefix, chance.below(8));
            content.value = std::exchange(content.key, as_bytes(send.key));
        } else if (chance.one_in(8)) {
            content.value.reset();
        } else if (!chosen.has(trait::compacted) && chance.one_in(8)) {
            content.value = std::exchange(content.key, std::nullopt);
        }
        const std::int64_t timestamp = to_millis(now) + to_millis(timestamp_error(chosen, chance));
        builder.append(timestamp, content);
        if (!chosen.has(trait::append_time)) {
            send.content = content_of(timestamp, content);
        }
    }
    return builder.finish();
}

task<result<records_read>> read_records(kafka::cluster& kafka, kafka::topic_partition which,
                                        std::int64_t from) {
    CO_TRY_ASSIGN(const kafka::log_page page, co_await kafka::read_page(kafka, std::move(which), from));
    records_read read{.next_offset = page.next_offset};
    kafka::codec_set codecs;
    kafka::record_reader reader{codecs};
    for (const kafka::batch_view& batch : page.batches) {
        CO_TRY(reader.open(batch));
        for (kafka::record_view record; reader.next(record);) {
            if (record.offset >= from) {
                read.records.push_back(
                    {.record = name_of_record(record),
                     .content = content_of(record.timestamp, {record.key, record.value, record.headers()}),
                     .offset = record.offset});
            }
        }
        CO_TRY(reader.outcome());
    }
    co_return read;
}

}  // namespace ferry::simulation
