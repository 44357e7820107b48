#pragma once

#include "tests/simulation/scenario/clients/group_seat.hpp"
#include "tests/simulation/scenario/stage.hpp"

namespace ferry::simulation {

// The group's one consumer. It assigns itself every partition of the topic and of its copies in one region.
class consumer {
public:
    // With `is_exact`, it has been promised to find nothing that the group had committed elsewhere.
    consumer(stage& scene, std::string region, bool is_exact);
    ~consumer() { note_commit(call_outcome::unknown); }
    consumer(const consumer&) = delete;
    consumer& operator=(const consumer&) = delete;

    // It commits all that it has read first. To crash it, destroy it.
    void ask_to_stop() { should_stop_ = true; }
    [[nodiscard]] bool has_stopped() const { return life_.empty(); }

private:
    task<> run();
    task<result<>> take_a_turn();
    [[nodiscard]] bool must_join() const;
    void rewind();
    void note_seek(const kafka::topic_partition& which, std::int64_t offset);
    task<result<>> take_up_partitions();
    task<result<>> poll(kafka::topic_partition which);
    task<result<>> commit();
    void note_commit(call_outcome outcome);
    void allow_for_a_late_commit(const kafka::topic_partition& which);
    suspension rest();

    stage& stage_;
    std::string region_;
    bool is_exact_;
    bool may_be_overwritten_;
    kafka::cluster kafka_;
    group_seat seat_{kafka_};
    kafka::by_partition<std::int64_t> positions_;
    std::optional<std::int64_t> commit_began_;
    bool should_stop_ = false;
    task_group life_;
};

// The group's, with -1 for each data partition that has none.
task<result<kafka::by_partition<std::int64_t>>> committed_offsets(kafka::cluster& kafka);

}  // namespace ferry::simulation
