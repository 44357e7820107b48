#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checkpoint/synced_group.hpp"
#include "kafka/client/group_queries.hpp"
#include "replicator/config/settings.hpp"
#include "replicator/selection/name_pattern.hpp"

// What to do about one group, given its offsets on both sides. There is no I/O here.
namespace ferry::replicator {

class group_selector {
public:
    explicit group_selector(const flow_settings& flow);

    [[nodiscard]] bool selects(const std::string& group) const;
    // The groups that `groups` spells out, for a cluster that does not list them.
    [[nodiscard]] std::vector<std::string> named() const;
    // Whether its application writes what it reads, by the configuration or by Kafka Streams' marks.
    [[nodiscard]] bool writes_output(const std::string& group, const kafka::listed_group& listed,
                                     const kafka::group_offsets& offsets) const;

private:
    std::vector<name_pattern> includes_;
    std::vector<name_pattern> excludes_;
    std::vector<name_pattern> writers_;
};

// All offsets here go by the source's names.
struct sync_case {
    checkpoint::synced_group journaled;
    kafka::by_partition<checkpoint::synced_offset> wanted;  // Translated from what the source has now.
    kafka::group_offsets on_target;
    bool refresh_due = false;
    bool overwrite = false;  // An operator has said that whatever the target holds may go.
    kafka::by_partition<std::int64_t> inherited_until;  // Where MirrorMaker 2's part of a copy ends.
};

struct sync_step {
    checkpoint::synced_group journal;  // To be written first.
    kafka::group_offsets commit;
};

sync_step decide_sync(const sync_case& group);

}  // namespace ferry::replicator
