#pragma once

#include <map>
#include <optional>
#include <string>

#include "checkpoint/mirror_maker/formats.hpp"
#include "kafka/client/leader_queries.hpp"
#include "replicator/config/settings.hpp"
#include "replicator/status/moving_summary.hpp"

namespace ferry::replicator {

// Keeps the groups' translated offsets in MirrorMaker 2's checkpoints topic, for RemoteClusterUtils.
class checkpoint_writer {
public:
    // By the target's names.
    using group_checkpoints = kafka::by_partition<checkpoint::mirror_maker::group_checkpoint>;

    checkpoint_writer(kafka::cluster& target, const flow_settings& flow) : target_{target}, flow_{flow} {}

    // Writes those that have changed. A group has its turn once an interval, unless it is wanted `at_once`.
    task<> write(std::map<std::string, group_checkpoints> groups, bool at_once);

    template <class Predicate>
    void keep_only(Predicate is_wanted) {
        std::erase_if(groups_, [&](const auto& entry) { return !is_wanted(entry.first); });
    }

    [[nodiscard]] const std::optional<std::string>& problem() const { return problem_; }
    // How long the group's writes took, in milliseconds.
    [[nodiscard]] recent_values latency_of(const std::string& group) const;

private:
    struct written_group {
        group_checkpoints offsets;
        instant next_turn;
        moving_summary latency;
    };

    kafka::cluster& target_;
    const flow_settings& flow_;
    std::map<std::string, written_group> groups_;
    std::optional<std::string> problem_;
};

}  // namespace ferry::replicator
