#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/time.hpp"
#include "kafka/client/cluster_view.hpp"

// The records of MirrorMaker 2's own topics, and of the Connect worker that runs it.
namespace ferry::checkpoint::mirror_maker {

inline constexpr std::string_view heartbeats_topic = "heartbeats";

struct keyed_record {
    std::string key;
    std::optional<std::string> value;
};

keyed_record heartbeat_record(std::string_view source_alias, std::string_view target_alias, wall_time now);

struct group_checkpoint {
    std::int64_t source_offset = 0;
    std::int64_t target_offset = 0;
    std::string metadata;

    friend bool operator==(const group_checkpoint&, const group_checkpoint&) = default;
};

keyed_record checkpoint_record(std::string_view group, const kafka::topic_partition& copy,
                               const group_checkpoint& offsets);

// Whose progress a record of the offsets topic is.
struct progress_owner {
    std::string connector;
    std::string source_alias;
};

struct saved_progress {
    kafka::topic_partition source;
    std::optional<std::int64_t> last_copied;  // Absent: it was reset.
};

// The key has the very bytes that Connect looks up.
keyed_record progress_record(const progress_owner& owner, const saved_progress& progress);
// Nothing for another's record, or one that cannot be read.
std::optional<saved_progress> read_progress(const progress_owner& owner, const keyed_record& record);

// Where Java's producer puts a key.
std::int32_t partition_for(std::string_view key, std::int32_t partitions);

// Which source topics a connector's tasks copy, by the records of the worker's config topic.
class task_assignment {
public:
    // A connector with more is taken to have this many.
    static constexpr std::int64_t tasks_max = 100'000;

    explicit task_assignment(std::string connector) : connector_{std::move(connector)} {}

    void apply(const keyed_record& record);
    [[nodiscard]] std::set<std::string> topics() const;

private:
    std::string connector_;
    std::map<std::int64_t, std::set<std::string>> by_task_;
};

}  // namespace ferry::checkpoint::mirror_maker
