#pragma once

#include <deque>
#include <functional>

#include "replicator/lane/source/intake.hpp"
#include "replicator/lane/source/stripe_plan.hpp"

namespace ferry::replicator {

// One broker, as the partitions of one priority reach it.
struct feed_route {
    kafka::node_id broker = kafka::no_node;
    bool has_priority = false;

    // Channel 0 is for short requests. Each priority has one for its tail, and then those for its backlog.
    [[nodiscard]] int channel(int number) const { return 1 + 2 * number + (has_priority ? 1 : 0); }
    [[nodiscard]] fetch_budget& budget(lane_context& lane) const {
        return has_priority ? lane.priority_budget : lane.budget;
    }

    friend auto operator<=>(const feed_route&, const feed_route&) = default;
};

// Fetches the partitions that are behind on one broker, until they have caught up.
//
// A connection moves at most a socket buffer of bytes in a round trip, and Kafka's is 100 KiB. So on a long
// link this opens connections for as long as each still gets a fair part of that, and gives a partition
// several.
class backlog_reader {
public:
    backlog_reader(lane_context& lane, intake& taking, feed_route way,
                   std::function<void(const claim&)> caught_up);

    // `last` is the reply that left it behind.
    void adopt(const claim& held, const fetch::response_partition& last);
    // For partitions of which one has a batch that is too large. They are halved until it stands alone.
    void adopt_suspect(const claim& held, std::size_t among);

    [[nodiscard]] bool is_idle() const { return in_turn_.empty() && busy_channels_.empty(); }
    void note_round_trip(duration seen) { round_trip_ = std::min(round_trip_, seen); }
    [[nodiscard]] bool is_far() const { return connections_max() > connections_min; }

private:
    // While one waits out a round trip, the other receives.
    static constexpr std::size_t connections_min = 2;
    static constexpr std::size_t partitions_per_job_max = 1024;

    struct laggard {
        claim held;
        stripe_plan plan;
        std::size_t company_max = partitions_per_job_max;
        bool is_in_turn = false;
    };
    using shared_laggard = std::shared_ptr<laggard>;

    struct part {
        shared_laggard of;
        stripe_plan::order order;
        bool is_answered = false;
    };

    struct job {
        std::vector<part> parts;
        std::size_t bytes_max = 0;
        std::size_t partition_bytes_max = 0;
        intake::shared_lease share;
    };

    task<> run();
    bool try_to_start();
    void take_parts(job& next);
    task<> carry_out(job sent, int number);
    void deliver(job& sent, const intake::answer& heard);
    void fail_job(const job& sent, const error& why);
    void go_on_with(const shared_laggard& behind, bool was_served);
    void adapt(const job& sent, const intake::answer& heard);
    void hang_up_extras();

    [[nodiscard]] std::size_t connections_max() const;
    [[nodiscard]] std::size_t job_bytes() const;

    lane_context& lane_;
    intake& intake_;
    feed_route way_;
    std::function<void(const claim&)> caught_up_;

    std::deque<shared_laggard> in_turn_;  // Those that may have a stripe to fetch.
    std::set<int> busy_channels_;
    int highest_channel_ = 0;
    std::size_t connections_ = connections_min;
    duration round_trip_ = duration::max();
    condition adopted_;
    task_group running_;
};

}  // namespace ferry::replicator
