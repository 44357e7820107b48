#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/async/task_group.hpp"
#include "kafka/wire/produce.hpp"
#include "replicator/lane/lane_context.hpp"

namespace ferry::replicator {

// The data of one transaction. It takes in partitions as their batches arrive, and writes them until the
// transaction's time is up. If it fails, what the target holds is in doubt.
class batch_sender {
public:
    // Halted partitions are tried in transactions of their own, so that they cannot abort the others' work.
    enum class crew : std::uint8_t { sound, halted };

    batch_sender(lane_context& lane, crew chosen, instant deadline)
        : lane_{lane}, crew_{chosen}, deadline_{deadline}, feeding_{lane.loop()} {}

    // Ends when every batch that it sent is acknowledged. What is ready now gets a turn even past the
    // deadline.
    task<result<>> run();

    // All that it took in, also those that have only a new position.
    [[nodiscard]] const std::vector<lane_partition*>& members() const { return members_; }
    // Those that were added to the transaction. The journal's partition went with the first of them.
    [[nodiscard]] const std::vector<lane_partition*>& added() const { return added_; }

private:
    struct leader_work {
        std::vector<lane_partition*> partitions;
        std::size_t next_partition = 0;  // Where a full request left off.
        bool feeding = false;
        bool had_turn = false;
    };

    struct request_in_flight {
        kafka::connection::ticket ticket;
        std::vector<lane_partition*> partitions;
    };

    [[nodiscard]] bool is_open() const { return lane_.loop().now() < deadline_ && !lane_.stopping; }
    [[nodiscard]] bool has_batch(const lane_partition& partition, const leader_work& work) const;

    task<result<>> take_in_ready();
    task<std::vector<lane_partition*>> keep_reachable(std::vector<lane_partition*> partitions);
    task<result<>> add_to_transaction(std::vector<lane_partition*> partitions);
    task<result<>> find_new_leaders();
    void route_to_leader(lane_partition& partition);
    void start_feeding();

    task<> feed(kafka::node_id leader, leader_work& work);
    task<result<>> exchange(kafka::node_id leader, leader_work& work);
    std::vector<lane_partition*> fill(kafka::wire::produce::request& request, leader_work& work);
    result<> take_reply(const kafka::wire::produce::response& reply,
                        const std::vector<lane_partition*>& sent);
    result<> take_setback(lane_partition& partition, const setback& what);
    void halt_for(lane_partition& partition, const setback& what);

    lane_context& lane_;
    crew crew_;
    instant deadline_;
    std::vector<lane_partition*> members_;
    std::vector<lane_partition*> added_;
    std::map<kafka::node_id, leader_work> leaders_;
    std::map<lane_partition*, error> leaderless_;  // Each owes a resend.
    backoff resend_pauses_{20ms, 500ms};
    std::optional<instant> resend_deadline_;
    std::optional<error> failure_;
    task_group feeding_;
};

}  // namespace ferry::replicator
