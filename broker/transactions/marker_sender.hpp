#pragma once

#include "broker/partitions/coordinator_storage.hpp"

namespace ferry::broker {

// Takes a transaction's marker to the leader of a partition.
class marker_sender {
public:
    virtual ~marker_sender() = default;

    // Ends when the marker is durable.
    virtual task<error_code> send(topic_partition where, kafka::transaction_marker marker) = 0;
};

}  // namespace ferry::broker
