#include "tests/fuzz/inputs/random_batches.hpp"

#include "kafka/records/batch_builder.hpp"
#include "kafka/records/batch_layout.hpp"
#include "kafka/records/crc32c.hpp"
#include "kafka/records/record_reader.hpp"

namespace ferry::fuzz {
namespace {

std::optional<std::string> random_field(dice& chance) {
    return chance.one_in(5) ? std::nullopt : std::optional{random_bytes(chance, chance.one_in(10) ? 300 : 8)};
}

kafka::nullable_view view_of(const std::optional<std::string>& field) {
    return field ? kafka::nullable_view{as_bytes(*field)} : std::nullopt;
}

std::optional<std::string> copy_of(const kafka::nullable_view& field) {
    return field ? std::optional{std::string{as_text(*field)}} : std::nullopt;
}

}  // namespace

std::string random_bytes(dice& chance, std::size_t size_max) {
    std::string bytes(chance.below(size_max + 1), 'x');
    if (chance.one_in(2)) {
        chance.fill({reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size()});
    }
    return bytes;
}

std::vector<plain_record> random_records(dice& chance, bool is_dense) {
    std::vector<plain_record> records(chance.between(1, 6));
    for (std::int64_t offset = 0; plain_record & record : records) {
        offset += is_dense ? 0 : chance.between(0, 2);
        record = {offset++, static_cast<std::int64_t>(chance.below(1'700'000'000'000)), random_field(chance),
                  random_field(chance)};
        for (int left = chance.between(0, 2); left > 0; --left) {
            std::string name = random_bytes(chance, 5);
            record.headers.emplace_back(std::move(name), random_field(chance));
        }
    }
    return records;
}

shared_bytes batch_of(const std::vector<plain_record>& records, const kafka::batch_header& like) {
    kafka::codec_set codecs;
    kafka::batch_builder builder{codecs};
    builder.begin(like);
    for (const plain_record& record : records) {
        std::vector<kafka::record_header> headers;
        headers.reserve(record.headers.size());
        for (const auto& [name, value] : record.headers) {
            headers.push_back({name, view_of(value)});
        }
        builder.skip_to(record.offset);
        builder.append(record.timestamp, {view_of(record.key), view_of(record.value), headers});
    }
    return builder.finish();
}

result<std::vector<plain_record>> records_in(const kafka::batch_view& batch, kafka::codec_set& codecs) {
    std::vector<plain_record> records;
    kafka::record_reader reader{codecs};
    TRY(reader.open(batch));
    for (kafka::record_view record; reader.next(record);) {
        records.push_back({record.offset, record.timestamp, copy_of(record.key), copy_of(record.value)});
        for (const kafka::record_header& header : record.headers()) {
            records.back().headers.emplace_back(header.key, copy_of(header.value));
        }
    }
    TRY(reader.outcome());
    return records;
}

void repair_crcs(std::string& batches) {
    auto* start = reinterpret_cast<std::uint8_t*>(batches.data());
    for (kafka::batch_splitter splitter{as_bytes(batches)}; splitter.has_next();) {
        const auto batch = splitter.next();
        if (!batch) {
            return;
        }
        if (batch->magic == kafka::current_magic) {
            store_big_endian(start + kafka::batch_layout::crc,
                             kafka::crc32c(batch->bytes.subspan(kafka::batch_layout::attributes)));
        }
        start += batch->size;
    }
}

}  // namespace ferry::fuzz
