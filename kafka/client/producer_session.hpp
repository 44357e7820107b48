#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kafka/client/leader_queries.hpp"
#include "kafka/records/batch_header.hpp"

namespace ferry::kafka {

// A producer's id and epoch, and its dealings with the transaction coordinator.
//
// It has no abort. Under one epoch a broker cannot tell a late batch or a late EndTxn from a new one, so
// after any failure here the only safe step is begin_epoch. Without a transactional id the producer is only
// idempotent, and `add` and `commit` have nothing to do.
class producer_session {
public:
    producer_session(cluster& kafka, std::optional<std::string> transactional_id)
        : kafka_{kafka}, transactional_id_{std::move(transactional_id)} {}

    // Fences every earlier epoch and aborts its open transaction. Sequences start again at 0.
    task<result<>> begin_epoch();

    // Adds all of the partitions to the transaction, or none. In that case it names those that are to blame.
    task<result<by_partition<error>>> add(std::vector<topic_partition> partitions);

    // Readers see the records once the markers are written, which is a little later.
    task<result<>> commit();

    [[nodiscard]] const std::optional<std::string>& transactional_id() const { return transactional_id_; }
    [[nodiscard]] std::int64_t id() const { return id_; }
    [[nodiscard]] producer_stamp stamp(std::int32_t sequence) const {
        return {id_, epoch_, sequence, transactional_id_.has_value()};
    }

private:
    [[nodiscard]] coordinator_key coordinator() const;
    task<result<>> ask_for_epoch();
    task<result<by_partition<error>>> ask_to_add(const std::vector<topic_partition>& partitions);
    result<> check_coordinator(error_code code);

    cluster& kafka_;
    std::optional<std::string> transactional_id_;
    std::int64_t id_ = -1;
    std::int16_t epoch_ = -1;
};

// Another epoch has begun: a rival's, or the coordinator's own after a time-out. The code does not say which.
bool is_fenced(const error& failure);

}  // namespace ferry::kafka
