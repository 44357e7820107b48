#pragma once

#include <functional>
#include <map>
#include <memory>

#include "base/async/task_group.hpp"
#include "broker/coordination/shard.hpp"

namespace ferry::broker {

struct state_topic {
    std::string_view name;
    // The broker's configs that shape it when it is created.
    std::string_view partitions_config;
    std::string_view replication_config;
    std::string_view segment_bytes_config;
};

// Keeps a shard loaded for each partition of a coordinator's topic that this node leads.
class shard_directory {
public:
    using factory = std::function<std::shared_ptr<shard>(const topic_partition& where, std::int32_t epoch)>;

    // A request waits this long for a shard that is loading, and is then told to retry.
    static constexpr duration load_patience = 5s;

    shard_directory(const coordinator_context& context, state_topic topic, factory make_shard);

    // These two create the topic on first use.
    task<outcome<topic_partition>> partition_of(std::string key);
    task<outcome<broker_info>> coordinator_of(std::string key);

    task<outcome<std::shared_ptr<shard>>> find(std::string_view key);
    task<outcome<std::shared_ptr<shard>>> find_partition(std::int32_t index);
    task<outcome<std::vector<std::shared_ptr<shard>>>> find_all();
    [[nodiscard]] std::vector<std::shared_ptr<shard>> loaded() const;

private:
    struct leadership {
        leadership(event_loop& loop, kafka::uuid topic, std::int32_t leader_epoch)
            : topic_id{topic}, epoch{leader_epoch}, running{loop} {}
        ~leadership() { unload(); }

        void unload();

        kafka::uuid topic_id;
        std::int32_t epoch;
        std::shared_ptr<shard> current;  // Null while it loads.
        task_group running;
    };

    void follow_leaders();
    task<> lead(topic_partition where, leadership& term);
    task<outcome<>> load(const topic_partition& where, shard& fresh);
    task<> create_topic();

    coordinator_context context_;
    state_topic topic_;
    factory make_shard_;
    condition changed_;
    std::map<std::int32_t, leadership> led_;
};

}  // namespace ferry::broker
