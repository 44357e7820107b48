#pragma once

#include <optional>
#include <set>
#include <span>

#include "base/time.hpp"
#include "broker/log/refusal.hpp"
#include "broker/metadata/topic_partition.hpp"

namespace ferry::broker {

struct producer_identity {
    std::int64_t id = -1;
    std::int16_t epoch = -1;

    friend bool operator==(const producer_identity&, const producer_identity&) = default;
};

// The values are those in __transaction_state.
enum class transaction_phase : std::int8_t {
    empty,
    ongoing,
    prepare_commit,
    prepare_abort,
    complete_commit,
    complete_abort,
};

// As Kafka's tools print it.
std::string_view name_of(transaction_phase phase);

// With `epoch_per_transaction` (KIP-890) each end raises the epoch, so that nothing late can join the next.
enum class transaction_protocol : std::int16_t { epoch_per_session = 0, epoch_per_transaction = 2 };

struct init_request {
    std::chrono::milliseconds timeout{};
    std::optional<producer_identity> current;  // From a producer that recovers, rather than takes over.
};

struct end_request {
    producer_identity producer;
    bool commit = false;
    transaction_protocol protocol = transaction_protocol::epoch_per_session;
};

// All that is known of one transactional id, and the rules by which it changes. It does no I/O: the caller
// stores it when it has changed, and writes the markers while it is_ending().
struct transaction {
    producer_identity producer;
    // The epoch before the last change, whose holder may not have heard of it. Not stored, as in Kafka.
    std::int16_t last_epoch = -1;
    // When epochs run out the id changes: from previous to producer, or at the end of this one to next.
    std::int64_t previous_producer_id = -1;
    std::int64_t next_producer_id = -1;
    std::chrono::milliseconds timeout{};
    transaction_phase phase = transaction_phase::empty;
    transaction_protocol protocol = transaction_protocol::epoch_per_session;
    std::set<topic_partition> partitions;
    std::optional<wall_time> started;
    wall_time updated;

    [[nodiscard]] bool is_ending() const {
        return phase == transaction_phase::prepare_commit || phase == transaction_phase::prepare_abort;
    }
    // If so, init and end must be given a producer id that was never used.
    [[nodiscard]] bool needs_fresh_id() const;

    // With a transaction open, it begins the abort and gives CONCURRENT_TRANSACTIONS: ask again after it.
    outcome<producer_identity> init(const init_request& request, std::int64_t fresh_id, wall_time now);
    outcome<> add(producer_identity sender, std::span<const topic_partition> added, wall_time now);
    // Whether the open transaction has that partition.
    [[nodiscard]] outcome<> verify(producer_identity sender, const topic_partition& partition) const;
    // Gives the identity for the next transaction.
    outcome<producer_identity> end(const end_request& request, std::int64_t fresh_id, wall_time now);

    // Begins to abort the open transaction, under an epoch that its producer does not have.
    void fence(wall_time now);
    // Every marker is written.
    void complete(wall_time now);

    friend bool operator==(const transaction&, const transaction&) = default;

private:
    [[nodiscard]] outcome<> check_sender(producer_identity sender) const;
    [[nodiscard]] bool was_just_replaced(producer_identity sender) const;
    outcome<producer_identity> end_keeping_epoch(const end_request& request, wall_time now);
    outcome<producer_identity> end_raising_epoch(const end_request& request, std::int64_t fresh_id,
                                                 wall_time now);
    void prepare(bool commit, wall_time now);
};

}  // namespace ferry::broker
