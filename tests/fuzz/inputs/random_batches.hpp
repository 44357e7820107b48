#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kafka/records/batch_view.hpp"
#include "kafka/records/compression/codec_set.hpp"
#include "tests/simulation/world/dice.hpp"

namespace ferry::fuzz {

using simulation::dice;

// What a consumer sees of a record.
struct plain_record {
    std::int64_t offset = 0;
    std::int64_t timestamp = 0;
    std::optional<std::string> key;
    std::optional<std::string> value;
    std::vector<std::pair<std::string, std::optional<std::string>>> headers;

    friend bool operator==(const plain_record&, const plain_record&) = default;
};

std::string random_bytes(dice& chance, std::size_t size_max);
// With holes in their offsets if `is_dense` is false.
std::vector<plain_record> random_records(dice& chance, bool is_dense);
shared_bytes batch_of(const std::vector<plain_record>& records, const kafka::batch_header& like);
result<std::vector<plain_record>> records_in(const kafka::batch_view& batch, kafka::codec_set& codecs);

// A mutation almost never has the right CRC, so the parsers behind that check would go untested.
void repair_crcs(std::string& batches);

}  // namespace ferry::fuzz
