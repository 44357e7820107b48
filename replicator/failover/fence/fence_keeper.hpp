#pragma once

#include "replicator/failover/failover_context.hpp"
#include "replicator/failover/fence/fence_works.hpp"

namespace ferry::replicator {

// Keeps the fences on a flow's source as its journal has them. The journal changes first, so whoever comes
// after a crash knows of every fence that may stand. Each call needs a recent look at the source.
class fence_keeper {
public:
    explicit fence_keeper(failover_context& context) : context_{context} {}

    task<result<by_topic<topic_fence>>> design(const checkpoint::operation_request& request,
                                               const scoped_topics& topics);
    // Gives the topics that cannot be fenced, each with the reason.
    task<result<std::map<std::string, std::string>>> raise(shared_operation by, scoped_topics topics);
    // Puts back those that something else has taken down, and says so in the report.
    task<result<>> keep(std::vector<std::string> topics);
    task<result<>> lift(std::vector<std::string> topics);

    // "Fenced 3 topics by size."
    [[nodiscard]] std::string summary(const scoped_topics& topics) const;
    // The topics whose fences keep the reverse flow out too.
    [[nodiscard]] std::vector<std::string> in_the_way(const scoped_topics& topics) const;

private:
    [[nodiscard]] bool blocks_ferry(const topic_fence& fence) const;
    [[nodiscard]] fence_list standing(const std::vector<std::string>& topics) const;

    task<result<>> put_up(fence_list fences);
    task<result<>> note_phase(fence_list fences, checkpoint::fence_phase phase);
    task<result<>> tell_opposites(fence_list fences, checkpoint::opposite_note::kind asks);

    failover_context& context_;
};

}  // namespace ferry::replicator
