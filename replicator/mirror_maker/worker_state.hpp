#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "checkpoint/mirror_maker/formats.hpp"
#include "kafka/client/leader_queries.hpp"
#include "replicator/config/settings.hpp"

namespace ferry::replicator {

// What the Connect workers that run MirrorMaker 2 keep on the target. Each call reads only what is new.
class worker_state {
public:
    worker_state(kafka::cluster& target, mirror_maker_settings names)
        : target_{target}, names_{std::move(names)}, tasks_{names_.connector} {}

    task<result<>> read_positions();
    [[nodiscard]] std::optional<std::int64_t> saved(const kafka::topic_partition& source) const;

    task<result<>> read_assignment();
    // Whether a worker is running, and one of the connector's tasks has this source topic.
    [[nodiscard]] bool is_copying(const std::string& topic) const {
        return is_running_ && had_task_for(topic);
    }
    // When it was last seen to run. A worker that starts again runs those tasks first, whatever its file says
    // now.
    [[nodiscard]] bool had_task_for(const std::string& topic) const { return topics_.contains(topic); }
    // Why that is not known, as a notice.
    [[nodiscard]] const std::optional<std::string>& blindness() const { return blindness_; }

private:
    using record_taker = std::function<void(const checkpoint::mirror_maker::keyed_record&)>;

    task<result<>> read_new_records(std::string topic, record_taker take);
    task<result<>> read_running_tasks();
    task<result<bool>> has_workers();

    kafka::cluster& target_;
    mirror_maker_settings names_;
    kafka::by_partition<std::int64_t> read_to_;
    kafka::by_partition<std::optional<std::int64_t>> saved_;
    checkpoint::mirror_maker::task_assignment tasks_;
    bool is_running_ = false;
    std::set<std::string> topics_;
    std::optional<std::string> blindness_;
};

}  // namespace ferry::replicator
