#pragma once

#include "broker/log/log_config.hpp"
#include "broker/log/refusal.hpp"
#include "broker/log/stored_batch.hpp"
#include "kafka/records/record_reader.hpp"

namespace ferry::broker {

// A client fails the records that are named, and may send the others again.
struct record_fault {
    std::int32_t index = 0;
    std::string message;
};

// Checks what a producer sent for one partition, in Kafka's order, and makes it what the topic stores.
class batch_validator {
public:
    static constexpr std::size_t faults_listed_max = 100;

    explicit batch_validator(std::size_t decompressed_bytes_max) : codecs_{decompressed_bytes_max} {}

    // May change `records` in place. Adds to `faults` if single records are why it refuses.
    outcome<stored_batch> validate(const shared_bytes& records, const log_config& config, std::int64_t now_ms,
                                   std::vector<record_fault>& faults);

private:
    // Gives the greatest timestamp.
    outcome<std::int64_t> check_records(const kafka::batch_view& batch, const log_config& config,
                                        std::int64_t now_ms, std::vector<record_fault>& faults);
    shared_bytes recompress(const kafka::batch_view& batch, const kafka::batch_header& like);

    kafka::codec_set codecs_;
    kafka::record_reader reader_{codecs_};
};

}  // namespace ferry::broker
