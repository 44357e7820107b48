#pragma once

#include <memory>

#include "checkpoint/control_state.hpp"
#include "kafka/client/cluster.hpp"

namespace ferry::checkpoint {

inline constexpr std::int32_t control_partition = 0;
inline constexpr std::int32_t groups_partition = 1;
inline constexpr std::int32_t board_partition = 2;

// Given the number of lanes, this is the number of partitions.
constexpr std::int32_t journal_partition_of(std::int32_t lane) {
    return lane + 3;
}

// Reads and writes a flow's control log. Any instance may append to it, and the log's order decides. It
// grows only with new topics, new producer ids, changed ACLs and operators' orders, so it is never trimmed.
class control_log {
public:
    control_log(kafka::cluster& target, std::string journal_topic)
        : target_{target}, log_{std::move(journal_topic), control_partition} {}

    // A new object after each change, so that other threads can keep one.
    [[nodiscard]] const std::shared_ptr<const control_state>& state() const { return state_; }

    [[nodiscard]] std::int64_t next_offset() const { return next_offset_; }

    // Reads all that the log holds now.
    task<result<>> catch_up();
    // Ends once the state includes the decision.
    task<result<>> append(decision next);

private:
    kafka::cluster& target_;
    kafka::topic_partition log_;
    std::int64_t next_offset_ = 0;
    std::shared_ptr<const control_state> state_ = std::make_shared<control_state>();
};

}  // namespace ferry::checkpoint
