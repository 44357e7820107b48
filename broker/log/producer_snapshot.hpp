#pragma once

#include "broker/log/producer_table.hpp"

// The contents of a .snapshot file.
namespace ferry::broker {

// Kafka writes each producer's last batch. We write an entry for each of the five, the last one last, so a
// retry is still recognised after a restart. Kafka reads such a file, and keeps the last entry.
std::string encode_snapshot(const producer_table& producers);

result<producer_table> decode_snapshot(std::string_view contents, std::int64_t now_ms);

}  // namespace ferry::broker
