#pragma once

#include <map>
#include <vector>

#include "kafka/client/cluster.hpp"

// Questions that only a partition's leader can answer. Each makes one attempt, with one request to each
// leader in the cluster's view, and gives an answer or a failure for every partition.
namespace ferry::kafka {

template <class T>
using by_partition = std::map<topic_partition, T>;

// A hosted cluster may lack an API, or keep it from this client. Asking again will not help.
inline bool is_withheld(const error& why) {
    return why.kind == error_kind::unsupported ||
           (why.kind == error_kind::denied && code_of(why) != error_code::none);
}

enum class isolation : std::int8_t { read_uncommitted = 0, read_committed = 1 };

// In place of a timestamp.
inline constexpr std::int64_t latest_offset = -1;
inline constexpr std::int64_t earliest_offset = -2;

// The first offset at or after each timestamp, or -1 if there is none.
task<by_partition<result<std::int64_t>>> list_offsets(cluster& kafka, by_partition<std::int64_t> timestamps,
                                                      isolation level);

task<result<std::int64_t>> list_offset(cluster& kafka, topic_partition which, std::int64_t timestamp,
                                       isolation level);

// Where the newest leader epoch up to the one asked for ends. Both are -1 if the leader cannot tell.
struct epoch_end {
    std::int32_t epoch = -1;
    std::int64_t end_offset = -1;
};

task<by_partition<result<epoch_end>>> find_epoch_ends(cluster& kafka, by_partition<std::int32_t> epochs);

struct active_producer {
    std::int64_t id = -1;
    std::int32_t epoch = -1;
    std::int64_t open_since = -1;  // The first offset of its open transaction, or -1.
};

task<by_partition<result<std::vector<active_producer>>>> describe_producers(
    cluster& kafka, std::vector<topic_partition> partitions);

// Gives the new start of each log.
task<by_partition<result<std::int64_t>>> delete_records_before(cluster& kafka,
                                                               by_partition<std::int64_t> offsets);

// The entry for a topic in a request that lists partitions by topic. Add a topic's partitions together.
template <class Topic>
Topic& entry_for(std::vector<Topic>& topics, const std::string& name, std::string Topic::* name_field) {
    if (topics.empty() || topics.back().*name_field != name) {
        topics.emplace_back().*name_field = name;
    }
    return topics.back();
}

}  // namespace ferry::kafka
