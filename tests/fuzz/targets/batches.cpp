// Record batches in every format and codec, as the mirror and the broker read them.
#include "base/invariant.hpp"
#include "broker/partitions/batch_validator.hpp"
#include "kafka/records/committed_filter.hpp"
#include "kafka/records/control_record.hpp"
#include "kafka/records/reencoder.hpp"
#include "kafka/wire/writer.hpp"
#include "tests/fuzz/inputs/random_batches.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace ferry::fuzz {
namespace {

constexpr std::size_t decompressed_max = 256 * kib;

void check_reencoding(const kafka::batch_view& batch, std::vector<plain_record> records,
                      kafka::codec_set& codecs) {
    kafka::reencoder reencoder{codecs};
    reencoder.begin({.bytes_max = 400});
    if (!reencoder.add(batch, INT64_MIN)) {
        return;
    }
    std::size_t index = 0;
    for (const kafka::reencoded_batch& made : reencoder.finish()) {
        // An old message grows a little in the current format.
        kafka::codec_set roomier{2 * decompressed_max};
        const auto copies = records_in(kafka::batch_view::parse(made.bytes.view()).value(), roomier);
        for (const plain_record& copy : copies.value()) {
            records.at(index).offset = copy.offset;
            INVARIANT(records[index++] == copy, "re-encoding has altered a record");
        }
    }
    INVARIANT(index == records.size(), "re-encoding has dropped a record");
}

void check_validation(const kafka::batch_view& batch, kafka::codec_set& codecs) {
    broker::batch_validator validator{decompressed_max};
    std::vector<broker::record_fault> faults;
    const broker::log_config config{.codec = kafka::compression::none};
    if (const auto stored = validator.validate(shared_bytes::copy_of(batch.bytes), config, 0, faults)) {
        const auto parsed = kafka::batch_view::parse(stored->bytes.view());
        INVARIANT(parsed && parsed->check_crc() && records_in(*parsed, codecs),
                  "a broker would store what cannot be read");
    }
}

// Magic 0 or 1, without a CRC.
std::string old_message(std::int8_t magic, kafka::compression codec, byte_view value) {
    kafka::wire::writer out{0, false};
    out.integer<std::int64_t>(0);
    out.integer(static_cast<std::int32_t>(14 + 8 * magic + value.size()));
    out.integer<std::int32_t>(0);
    out.integer(magic);
    out.integer(static_cast<std::int8_t>(codec));
    if (magic == 1) {
        out.integer<std::int64_t>(1000);
    }
    out.integer<std::int32_t>(-1);
    out.bytes(shared_bytes::copy_of(value));
    return std::string{as_text(out.flatten().view())};
}

}  // namespace

bool run_batches(byte_view input) {
    static kafka::codec_set codecs{decompressed_max};
    std::string bytes{as_text(input)};
    repair_crcs(bytes);
    kafka::committed_filter filter{{{7, 0}}};
    bool has_records = false;
    for (kafka::batch_splitter batches{as_bytes(bytes)}; batches.has_next();) {
        const auto batch = batches.next();
        if (!batch || !filter.classify(*batch)) {
            return false;
        }
        check_validation(*batch, codecs);
        const auto records = records_in(*batch, codecs);
        if (!records) {
            return false;
        }
        if (!batch->control) {
            check_reencoding(*batch, *records, codecs);
        }
        has_records = true;
    }
    return has_records;
}

seed_list batch_seeds() {
    using enum kafka::compression;
    dice chance{1};
    kafka::codec_set codecs;
    seed_list seeds{
        std::string{as_text(kafka::build_marker_batch({.producer_id = 7, .producer_epoch = 0}).view())}};
    for (const kafka::compression codec : {none, gzip, snappy, lz4, zstd}) {
        for (const bool is_dense : {true, false}) {
            seeds.emplace_back(as_text(
                batch_of(random_records(chance, is_dense), {.codec = codec, .producer = {7, 0, 0, is_dense}})
                    .view()));
        }
        for (const std::int8_t magic : std::array<std::int8_t, 2>{0, 1}) {
            const std::string inner = old_message(magic, none, as_bytes("value"));
            seeds.push_back(old_message(magic, codec, codecs.compress(codec, as_bytes(inner))));
        }
    }
    return seeds;
}

}  // namespace ferry::fuzz
