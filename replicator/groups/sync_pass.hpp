#pragma once

#include <map>
#include <string>
#include <vector>

#include "replicator/groups/sync_context.hpp"

namespace ferry::replicator {

// What holds for all the groups of one round.
struct sync_round {
    kafka::group_listing on_source;
    kafka::group_listing on_target;
    duration
        search_time_left{};    // For offsets that are far behind. The others are not made to wait for them.
    bool by_operator = false;  // Reads the target afresh.
    bool overwrite = false;
    bool is_final = false;  // A failover has copied everything, so nothing waits and nothing is reused.
};

// One visit to some groups: read the source, translate, read the target, journal, commit. The number of
// requests does not grow with the groups, except for the commits.
class sync_pass {
public:
    sync_pass(sync_context& sync, sync_round& round) : sync_{sync}, round_{round} {}

    task<result<>> run(std::vector<std::string> names);

private:
    struct visit {
        timed_offsets on_source;
        sync_case facts;
        group_status status;
        std::optional<instant> current_as_of;
        bool reads_target = false;
        bool has_unplaced = false;  // It has offsets in a partition that is not copied yet.
    };

    struct partition_ends {
        std::optional<std::int64_t> source_end;
        std::optional<std::int64_t> target_start;
        std::optional<std::int64_t> target_end;
    };

    task<> read_source(std::vector<std::string> names);
    task<result<>> read_partitions();
    void keep_translatable(const std::string& name, visit& group);
    task<> translate(const std::string& name, visit& group);
    task<result<checkpoint::synced_offset>> translate_one(const kafka::topic_partition& which,
                                                          const kafka::committed_offset& committed,
                                                          visit& group);
    task<result<>> check_copy_reaches(kafka::topic_partition which, std::int64_t offset);
    task<> read_target();
    task<result<>> write();
    task<> write_checkpoints();
    void conclude(const std::string& name, visit& group);

    static void mark(visit& group, group_state state, std::string explanation);

    sync_context& sync_;
    sync_round& round_;
    std::map<std::string, visit> visits_;
    kafka::by_partition<partition_ends> ends_;  // By the source's names.
};

}  // namespace ferry::replicator
