#pragma once

#include "broker/metadata/configuration.hpp"
#include "broker/metadata/controller.hpp"
#include "broker/partitions/partition.hpp"

namespace ferry::broker {

using partition_list = std::vector<std::shared_ptr<partition>>;

struct hosted_topic {
    std::shared_ptr<topic_state> state;
    partition_list partitions;  // Null where this node has no replica.
};

// What a node of a cluster remembers of its last run.
struct recovery_hints {
    std::map<partition_key, std::int64_t> high_watermarks;
    // Its logs are of this cluster, so one that the metadata does not name was deleted or moved meanwhile.
    bool drop_strays = false;
};

// This node's replicas, kept in step with the metadata.
class local_partitions {
public:
    local_partitions(event_loop& loop, controller& metadata, const configuration& configs,
                     std::string directory, std::shared_ptr<file_cache> files, space_guard& space);

    // Recovers every log in the directory. One that is damaged stays offline; the others are served.
    task<result<>> open(recovery_hints hints = {});
    // Replicas lead and follow only while the metadata has this broker under this epoch.
    void take_roles(std::int64_t broker_epoch);
    // Ends the writes that are under way, and writes checkpoints until the time is up. The logs that it does
    // not reach lose nothing, but are read again at the next start. True if all is on the disk.
    task<bool> close(duration time_limit);

    // The partition, if this node serves it to a client with that leader epoch.
    [[nodiscard]] outcome<std::shared_ptr<partition>> find(std::string_view topic, std::int32_t index,
                                                           std::int32_t client_epoch = -1) const;

    // Whatever its role. Newer requests name a topic by its id.
    [[nodiscard]] outcome<std::shared_ptr<partition>> find_replica(std::string_view topic,
                                                                   std::int32_t index) const;
    [[nodiscard]] outcome<std::shared_ptr<partition>> find_replica(const kafka::uuid& topic,
                                                                   std::int32_t index) const;

    [[nodiscard]] const std::map<std::string, hosted_topic, std::less<>>& topics() const { return topics_; }
    [[nodiscard]] partition_list all() const;
    // Those that are usable and have anything on the disk.
    [[nodiscard]] partition_list with_data() const;
    [[nodiscard]] const std::string& directory() const { return directory_; }

private:
    void follow(const image_change& change);
    void follow_all();
    void host(const topic_info& topic);
    void drop(std::string_view topic);
    task<> remove(hosted_topic topic, refusal reason);
    task<> recover_all(std::shared_ptr<std::vector<std::string>> names);
    task<> recover(std::string name);
    task<> set_aside(std::string name);
    task<> discard(std::string name);
    task<> empty_trash();
    task<> checkpoint_all(std::shared_ptr<partition_list> left, instant deadline);
    [[nodiscard]] std::string trash() const { return directory_ + "/.trash"; }

    event_loop& loop_;
    controller& metadata_;
    const configuration& configs_;
    std::string directory_;
    std::shared_ptr<file_cache> files_;
    space_guard& space_;
    shared_trips trips_{loop_};

    std::map<std::string, hosted_topic, std::less<>> topics_;
    std::multiset<std::string> being_removed_;
    std::uint64_t removal_count_ = 0;
    recovery_hints hints_;
    std::optional<std::int64_t> broker_epoch_;
    std::optional<std::int32_t> acting_as_;
    task_group tasks_;
};

}  // namespace ferry::broker
