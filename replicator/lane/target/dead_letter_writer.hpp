#pragma once

#include "replicator/lane/lane_context.hpp"

namespace ferry::replicator {

// Writes a lane's dead letters in the transaction that moves the position past their records. It lasts for
// one producer epoch.
class dead_letter_writer {
public:
    // Letters whose marker the target has lost, and how the journal says that they must end.
    struct open_letters {
        kafka::topic_partition place;
        leftover outcome{};
    };

    explicit dead_letter_writer(lane_context& lane) : lane_{lane} {}

    void add(lane_partition& from, std::vector<dead_letter> letters);
    [[nodiscard]] bool has_letters() const { return !waiting_.empty(); }
    // Gives where they went. If that fails, their partitions halt, and the transaction must not commit.
    task<result<checkpoint::letters_place>> write();

    // Ends once no earlier epoch's letters are open. Till then none is written, since its marker would decide
    // those too.
    task<> watch_for_open_letters();
    [[nodiscard]] bool has_found_open() const { return found_open_.has_value(); }
    std::optional<open_letters> take_found_open() { return std::exchange(found_open_, std::nullopt); }

private:
    task<result<>> look_for_open_letters();
    task<result<>> write_all();
    task<result<>> prepare_topic();
    task<result<>> send(kafka::batch_builder& batch);

    lane_context& lane_;
    std::vector<std::pair<lane_partition*, std::vector<dead_letter>>> waiting_;
    kafka::topic_partition place_;
    std::size_t batch_bytes_max_ = 0;  // 0 until the topic has been looked at.
    std::int32_t sequence_ = 0;
    std::optional<target_offset> first_written_;
    std::optional<open_letters> found_open_;
    bool may_have_open_ = lane_.flow.dead_letters.is_in_use() && lane_.producer.transactional_id();
};

}  // namespace ferry::replicator
