#pragma once

#include "replicator/lane/lane_context.hpp"

namespace ferry::replicator {

// Writes a lane's dead letters in the transaction that moves the position past their records.
class dead_letter_writer {
public:
    explicit dead_letter_writer(lane_context& lane) : lane_{lane} {}

    void add(lane_partition& from, std::vector<dead_letter> letters);
    [[nodiscard]] bool has_letters() const { return !waiting_.empty(); }
    // Gives where they went. If that fails, their partitions halt, and the transaction must not commit.
    task<result<kafka::topic_partition>> write();

private:
    task<result<>> write_all();
    task<result<>> prepare_topic();
    task<result<>> send(kafka::batch_builder& batch);

    lane_context& lane_;
    std::vector<std::pair<lane_partition*, std::vector<dead_letter>>> waiting_;
    kafka::topic_partition place_;
    std::size_t batch_bytes_max_ = 0;  // 0 until the topic has been looked at.
    std::int32_t sequence_ = 0;
};

}  // namespace ferry::replicator
