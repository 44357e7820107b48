#pragma once

#include "kafka/client/producer_session.hpp"
#include "tests/simulation/scenario/stage.hpp"

namespace ferry::simulation {

// An application that writes its region's topic: idempotent with retries, or in transactions.
class producer {
public:
    producer(stage& scene, std::string region, std::string name, bool is_transactional);

    // It finishes what it is doing, and leaves no transaction open.
    void ask_to_stop() { should_stop_ = true; }
    [[nodiscard]] bool has_stopped() const { return life_.empty(); }

private:
    task<> run();
    task<result<>> begin_epoch();
    task<result<>> transact();
    task<result<>> abort();
    task<result<>> send(std::int32_t partition, std::string transaction);
    std::int32_t any_partition() { return stage_.chance().between(0, stage_.script.partitions - 1); }
    suspension rest(duration least, duration most);

    stage& stage_;
    std::string region_;
    std::string name_;
    kafka::cluster kafka_;
    kafka::producer_session session_;
    std::map<std::int32_t, std::int32_t> sequences_;  // By partition.
    int records_ = 0;
    int transactions_ = 0;
    bool should_stop_ = false;
    task_group life_;
};

}  // namespace ferry::simulation
