#pragma once

#include "kafka/client/leader_queries.hpp"
#include "replicator/topics/topic_admin.hpp"
#include "tests/simulation/scenario/stage.hpp"

namespace ferry::simulation {

// The director's clients. They set ferry's claims beside what the clusters hold, and read every log at the
// end.
class observer {
public:
    explicit observer(stage& scene);

    kafka::cluster& cluster(const std::string& region) { return clusters_.at(region); }

    // These repeat their requests until they are answered.
    task<> admit_applications(std::string region);
    task<> create_topic(std::string region);
    task<> delete_topic(std::string region, std::string topic);
    task<> alter_topic(std::string region, std::string topic, replicator::config_changes changes);
    task<std::int64_t> end_of(std::string region, kafka::topic_partition which);
    task<> read_everything(std::string region);
    // One fetch, from where the last one ended. Gives the offset that it has reached.
    task<result<std::int64_t>> read_on(std::string region, kafka::topic_partition which);
    void read_again_from(const std::string& region, const kafka::topic_partition& which,
                         std::int64_t offset) {
        positions_[region][which] = offset;
    }

    // Samples lag, gaps and the group's offsets. Runs for ever.
    task<> watch();
    void note_gaps(const replicator::flow_status& status);

private:
    task<result<>> sample_lag(std::string flow);
    task<result<>> sample_offsets(std::string region);

    stage& stage_;
    std::map<std::string, kafka::cluster> clusters_;
    std::map<std::string, kafka::by_partition<std::int64_t>> positions_;
};

}  // namespace ferry::simulation
