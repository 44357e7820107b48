#pragma once

#include "replicator/failover/aftermath/stranded_survey.hpp"
#include "replicator/failover/fence/fence_keeper.hpp"

namespace ferry::replicator {

// Tends what an operation leaves behind, for as long as that takes: it fences a source that comes back, keeps
// fences standing and lifts those that nobody needs, counts stranded records, and starts the reverse flow.
// Each round compares the journal with the clusters afresh, so any instance can take over at any point.
class steward {
public:
    steward(environment& env, failover_host& host)
        : context_{env, host}, fences_{context_}, survey_{context_} {}

    static bool has_work(const failover_state& state);
    task<result<>> tend();

private:
    using promotions = std::map<std::int32_t, scoped_topics>;

    task<result<>> lift_unneeded();
    task<result<>> fence_source(shared_operation by, scoped_topics topics);
    task<result<>> count_stranded();
    task<result<>> report_first_count(shared_operation by, std::vector<partition_row> rows);
    task<result<>> report_uncounted(shared_operation by);
    task<result<>> start_reverse(shared_operation by, scoped_topics topics);
    task<result<>> note_step(shared_operation by, step_kind step, std::string note,
                             checkpoint::report_part report = {});
    // Those that the opposite flow has not superseded,
    [[nodiscard]] promotions standing() const;
    // and that no active operation is working on.
    [[nodiscard]] promotions at_rest() const;

    failover_context context_;
    fence_keeper fences_;
    stranded_survey survey_;
    wall_time step_began_;
    instant next_note_;
    std::optional<instant> next_pass_;
};

}  // namespace ferry::replicator
