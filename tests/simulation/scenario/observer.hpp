#pragma once

#include "tests/simulation/scenario/stage.hpp"

namespace ferry::simulation {

// The director's clients. They set ferry's claims beside what the clusters hold, and read every log at the
// end.
class observer {
public:
    explicit observer(stage& scene);

    kafka::cluster& cluster(const std::string& region) { return clusters_.at(region); }

    // These three repeat their requests until they are answered.
    task<> create_topic(std::string region);
    task<std::int64_t> end_of(std::string region, kafka::topic_partition which);
    task<> read_everything(std::string region);

    // Samples lag, gaps and the group's offsets. Runs for ever.
    task<> watch();
    void note_gaps(const replicator::flow_status& status);

private:
    task<result<>> sample_lag(std::string flow);
    task<result<>> sample_offsets(std::string region);
    task<result<>> read_log(std::string region, kafka::topic_partition which, std::int64_t& position);

    stage& stage_;
    std::map<std::string, kafka::cluster> clusters_;
};

}  // namespace ferry::simulation
