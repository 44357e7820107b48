#pragma once

#include <memory>

#include "base/async/task_group.hpp"
#include "replicator/lane/lane_context.hpp"
#include "replicator/lane/lane_report.hpp"
#include "replicator/selection/topic_selector.hpp"

namespace ferry::replicator {

// A share of a flow's partitions, with one producer and one partition of the journal.
//
// Its life is a series of terms, one for each producer epoch. A term recovers from the journal and then runs
// three tasks: the inspector verifies partitions, the fetcher reads those that are verified, and the
// committer writes. Any doubt ends the term, and with it all that was under way.
class lane {
public:
    lane(environment& env, flow_settings flow, std::int32_t index, std::shared_ptr<const lane_plan> plan);

    // Ends only after a stop.
    task<> run();

    void follow(std::shared_ptr<const lane_plan> plan);
    // The group still gave this instance the lane at that moment.
    void confirm_ownership(instant as_of);
    void stop();

    [[nodiscard]] lane_report report() const;

private:
    task<result<>> run_term();
    void forget_term();
    void take_up_journal();
    lane_partition& partition_named(const kafka::topic_partition& source);
    void apply_plan();
    task<bool> was_fenced_by_failover();
    void report_failure(const error& why);
    task<> watch_target();
    task<> keep_journal_trimmed();

    lane_context context_;
    topic_selector selector_;
    std::vector<name_pattern> priorities_;
    bool has_read_journal_ = false;
    bool committing_ = false;
    instant owned_as_of_;
    condition told_;
};

}  // namespace ferry::replicator
