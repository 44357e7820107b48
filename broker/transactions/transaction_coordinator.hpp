#pragma once

#include "broker/coordination/shard_directory.hpp"
#include "broker/partitions/transaction_gate.hpp"
#include "broker/transactions/producer_id_pool.hpp"
#include "broker/transactions/transaction_shard.hpp"

namespace ferry::broker {

// Carries requests to the transactions that this node coordinates. Every answer waits until what it is based
// on is durable.
class transaction_coordinator final : public transaction_gate {
public:
    // A request waits this long for the markers of its id's last transaction, and only then gets
    // CONCURRENT_TRANSACTIONS. Kafka answers at once, and its clients then pause for far longer than markers
    // take.
    static constexpr duration marker_patience = 1s;

    transaction_coordinator(const coordinator_context& context, marker_sender& markers);

    task<outcome<broker_info>> coordinator_of(std::string id) {
        return shards_.coordinator_of(std::move(id));
    }

    // For a producer that is only idempotent.
    task<outcome<producer_identity>> new_producer();
    task<outcome<producer_identity>> init(const std::string& id, init_request request);
    task<outcome<>> add(const std::string& id, producer_identity sender,
                        std::span<const topic_partition> partitions);
    task<outcome<producer_identity>> end(const std::string& id, end_request request);
    task<error_code> admit(transactional_write write) override;

    task<outcome<transaction>> describe(const std::string& id);
    task<outcome<>> for_each(std::function<void(const std::string& id, const transaction&)> visit);

private:
    enum class unknown_id : std::uint8_t { refuse, create };

    // Applies `rule(transaction&, fresh_id)` to the id's state.
    template <class T, class Rule>
    task<outcome<T>> change(const std::string& id, unknown_id policy, Rule rule);
    task<outcome<std::shared_ptr<transaction_shard>>> shard_of(const std::string& id);

    coordinator_context context_;
    producer_id_pool producer_ids_;
    shard_directory shards_;
};

}  // namespace ferry::broker
