#pragma once

#include "replicator/lane/lane_plan.hpp"
#include "replicator/subjects/subject_mirror.hpp"

namespace ferry::replicator {

// Whether applications on the target may write the topic's copy.
bool is_written_on_target(const lane_plan& plan, const flow_settings& flow, const std::string& topic);

// Copies the subjects of these topics, and those that the flow names. Gives the trouble with each that fails.
task<result<std::vector<error>>> copy_subjects(subject_mirror& mirror, const flow_settings& flow,
                                               std::set<std::string> topics);

struct promoted_topic {
    std::string copy;
    std::string local;  // What applications write on the target. It may be the copy, or empty.
};

// Makes the copies' subjects writable. A local topic without subjects gets the same schemas. It needs only
// the target's registry.
task<result<>> promote_subjects(schemas::registry_client& target, std::vector<promoted_topic> topics);

// Keeps the target's subjects up with the source's, also where no record has used a version yet.
class subject_keeper {
public:
    // `plan` gives null while this instance is not the one to do it.
    subject_keeper(environment& env, const flow_settings& flow,
                   std::function<std::shared_ptr<const lane_plan>()> plan);

    task<> run();
    [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }

private:
    task<result<>> finish_promotions(std::shared_ptr<const lane_plan> plan);
    task<std::vector<error>> keep_up(std::shared_ptr<const lane_plan> plan);

    event_loop& loop_;
    const flow_settings& flow_;
    std::function<std::shared_ptr<const lane_plan>()> plan_;
    rule_book rules_;
    subject_mirror mirror_;
    std::set<std::string> topics_;
    std::set<std::pair<std::string, std::int64_t>> promotions_done_;
    instant next_full_look_;
    std::vector<std::string> notices_;
};

}  // namespace ferry::replicator
