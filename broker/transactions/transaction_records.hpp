#pragma once

#include "broker/partitions/coordinator_storage.hpp"
#include "broker/transactions/transaction.hpp"

// A transactional id as a record of __transaction_state, in Kafka's format.
namespace ferry::broker {

state_record transaction_record(const std::string& id, const transaction& state);
state_record transaction_tombstone(const std::string& id);

result<std::string> read_transactional_id(byte_view key);
result<transaction> read_transaction(byte_view value);

}  // namespace ferry::broker
