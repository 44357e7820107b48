#pragma once

#include <ostream>
#include <random>
#include <string>
#include <vector>

#include "kafka/records/batch_builder.hpp"
#include "kafka/records/record_reader.hpp"
#include "tests/support/result_matchers.hpp"

namespace ferry::test {

inline constexpr std::array every_codec{kafka::compression::none, kafka::compression::gzip,
                                        kafka::compression::snappy, kafka::compression::lz4,
                                        kafka::compression::zstd};

struct plain_record {
    std::int64_t offset = 0;
    std::int64_t timestamp = 0;
    std::string value;

    friend bool operator==(const plain_record&, const plain_record&) = default;
    friend std::ostream& operator<<(std::ostream& out, const plain_record& record) {
        return out << record.offset << " at " << record.timestamp << ": " << record.value.substr(0, 20);
    }
};

// Bytes that no codec can shrink.
inline std::string noise(std::size_t size, unsigned seed = 1) {
    std::mt19937 engine{seed};
    std::string text(size, '\0');
    std::ranges::generate(text, [&] { return static_cast<char>(engine()); });
    return text;
}

inline shared_bytes batch_of(const kafka::batch_header& like, const std::vector<plain_record>& records) {
    kafka::codec_set codecs;
    kafka::batch_builder builder{codecs};
    builder.begin(like);
    for (const plain_record& record : records) {
        builder.skip_to(record.offset);
        builder.append(record.timestamp, {.value = as_bytes(record.value)});
    }
    return builder.finish();
}

inline kafka::batch_view view_of(const shared_bytes& batch) {
    return kafka::batch_view::parse(batch.view()).value();
}

inline result<std::vector<plain_record>> try_records_of(byte_view bytes) {
    kafka::codec_set codecs{mib * 16};
    kafka::record_reader reader{codecs};
    TRY_ASSIGN(const kafka::batch_view batch, kafka::batch_view::parse(bytes));
    TRY(reader.open(batch));
    std::vector<plain_record> records;
    for (kafka::record_view record; reader.next(record);) {
        records.push_back(
            {record.offset, record.timestamp, std::string{as_text(record.value.value_or(byte_view{}))}});
    }
    TRY(reader.outcome());
    return records;
}

inline std::vector<plain_record> records_of(const shared_bytes& batch) {
    return try_records_of(batch.view()).value();
}

}  // namespace ferry::test
