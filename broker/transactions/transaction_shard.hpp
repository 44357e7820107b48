#pragma once

#include <map>

#include "base/async/task_group.hpp"
#include "broker/coordination/alarm.hpp"
#include "broker/coordination/shard.hpp"
#include "broker/transactions/marker_sender.hpp"
#include "broker/transactions/transaction.hpp"

namespace ferry::broker {

using transaction_map = std::map<std::string, transaction, std::less<>>;

// The transactional ids of one partition of __transaction_state. It stores their changes, writes the markers
// of those that are ending, aborts those that time out, and forgets those that have long been idle.
class transaction_shard final : public shard {
public:
    transaction_shard(const coordinator_context& context, marker_sender& markers, topic_partition where,
                      std::int32_t epoch);

    [[nodiscard]] const transaction_map& transactions() const { return transactions_; }
    // Null for an unknown id.
    [[nodiscard]] const transaction* find(std::string_view id) const;
    void store(const std::string& id, transaction changed);

    // Until the id's markers are written, the shard closes, or the deadline passes.
    task<> wait_while_ending(std::string_view id, instant deadline);

    result<> replay(const kafka::batch_header& batch, const kafka::record_view& record) override;
    void replay_marker(const kafka::batch_header& /*batch*/, kafka::control_type /*outcome*/) override {}
    void start() override;
    void stop() override;

private:
    void follow_up(const std::string& id, const transaction& state);
    [[nodiscard]] std::optional<instant> deadline_of(const transaction& state) const;
    task<> finish(std::string id);
    task<> deliver_marker(topic_partition where, kafka::transaction_marker marker);
    task<> enforce_deadlines();

    coordinator_context context_;
    marker_sender& markers_;
    std::int32_t epoch_;
    transaction_map transactions_;
    condition completed_;
    alarm alarm_;
    task_group background_;
};

}  // namespace ferry::broker
