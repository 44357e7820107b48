#pragma once

#include "kafka/client/cluster_view.hpp"
#include "kafka/records/batch_builder.hpp"
#include "replicator/config/settings.hpp"

namespace ferry::replicator {

// What stands in for a record that cannot be copied.
struct dead_letter {
    // Keeps the record's key, value and headers only if the flow asks for payloads.
    static dead_letter of(const flow_settings& flow, const kafka::record_view& record, std::string_view cause,
                          std::string explanation);

    // The payload is left out, and that is said, if the record would take more than `bytes_max`.
    void append_to(kafka::batch_builder& batch, const std::string& cluster,
                   const kafka::topic_partition& source, std::size_t bytes_max,
                   std::span<const kafka::record_header> more_headers = {}) const;

    // More than all that it has besides its payload.
    static constexpr std::size_t overhead_bytes = 2 * kib;

    std::int64_t offset = 0;
    std::int64_t timestamp = 0;
    std::string_view cause;
    std::string explanation;
    std::string body;  // As it is encoded.
};

}  // namespace ferry::replicator
