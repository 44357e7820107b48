#include "broker/partitions/local_partitions.hpp"

#include "base/log.hpp"
#include "broker/log/small_files.hpp"

namespace ferry::broker {
namespace {

// Logs that are opened or closed at a time. Each waits for the disk most of its time.
constexpr int logs_at_once = 6;

std::optional<topic_partition> partition_named(const std::string& directory_name) {
    const std::size_t dash = directory_name.rfind('-');
    const auto index = parse_whole_number(std::string_view{directory_name}.substr(dash + 1));
    if (dash == std::string::npos || !index || !std::in_range<std::int32_t>(*index)) {
        return std::nullopt;
    }
    topic_partition found{directory_name.substr(0, dash), static_cast<std::int32_t>(*index)};
    return found.text() == directory_name ? std::optional{std::move(found)} : std::nullopt;
}

// Nothing if the directory is that of an earlier topic with the same name.
result<std::optional<log_summary>> open_if_of_topic(disk& files, segment_log& log, const topic_state& topic,
                                                    std::int64_t now_ms) {
    TRY_ASSIGN(const auto id, read_topic_id(files, log.directory()));
    if (id && *id != topic.id) {
        return std::nullopt;
    }
    TRY(log.open(topic.config, now_ms));
    return log.summary();
}

}  // namespace

local_partitions::local_partitions(event_loop& loop, controller& metadata, const configuration& configs,
                                   std::string directory, std::shared_ptr<file_cache> files,
                                   space_guard& space)
    : loop_{loop},
      metadata_{metadata},
      configs_{configs},
      directory_{std::move(directory)},
      files_{std::move(files)},
      space_{space},
      tasks_{loop} {}

task<result<>> local_partitions::open(recovery_hints hints) {
    hints_ = std::move(hints);
    follow_all();

    CO_TRY_ASSIGN(const auto entries,
                  co_await run_blocking(
                      loop_, [&files = files_->files(), path = directory_] { return files.list(path); }));
    const auto names = std::make_shared<std::vector<std::string>>();
    for (const directory_entry& entry : entries) {
        if (entry.is_directory && partition_named(entry.name)) {
            names->push_back(entry.name);
        }
    }
    task_group recovering{loop_};
    for (int i = 0; i < logs_at_once; ++i) {
        recovering.spawn(recover_all(names));
    }
    co_await recovering.join();
    co_await empty_trash();
    hints_ = {};

    // Not before, so that no log is removed while it is recovered.
    metadata_.watch([this](const image_change& change) { follow(change); });
    follow_all();
    co_return {};
}

void local_partitions::take_roles(std::int64_t broker_epoch) {
    broker_epoch_ = broker_epoch;
    follow({.brokers_changed = true});
}

task<> local_partitions::recover_all(std::shared_ptr<std::vector<std::string>> names) {
    while (!names->empty()) {
        std::string name = std::move(names->back());
        names->pop_back();
        co_await recover(std::move(name));
    }
}

task<> local_partitions::recover(std::string name) {
    const topic_partition where = partition_named(name).value();
    const auto found = find_replica(where.topic, where.index);
    if (!found) {
        co_return co_await discard(name);
    }
    partition& replica = **found;
    auto opened = co_await run_blocking(
        loop_,
        [&files = files_->files(), log = replica.log(), topic = replica.topic(),
         now_ms = to_millis(loop_.wall_now())] { return open_if_of_topic(files, *log, topic, now_ms); });
    if (!opened) {
        replica.resume(fail(opened.error()));
    } else if (*opened) {
        replica.resume(**std::move(opened), hints_.high_watermarks[replica.key()]);
    } else {
        co_await discard(name);
    }
}

task<> local_partitions::discard(std::string name) {
    if (hints_.drop_strays) {
        const result<> moved = co_await run_blocking(
            loop_,
            [&files = files_->files(), from = directory_ + '/' + name, place = trash(), name]() -> result<> {
                TRY(files.create_directories(place));
                return files.rename(from, place + '/' + name);
            });
        if (moved) {
            log::info("{} was deleted or moved to another broker while this one was away", name);
            co_return;
        }
    }
    co_await set_aside(std::move(name));
}

// A crash during a deletion leaves such a directory, but so does a lost metadata log. So it is not deleted.
task<> local_partitions::set_aside(std::string name) {
    const std::string place = fmt::format("{}/stray/{}", directory_, to_millis(loop_.wall_now()));
    const result<> moved = co_await run_blocking(
        loop_, [&files = files_->files(), from = directory_ + '/' + name, place, name]() -> result<> {
            TRY(files.create_directories(place));
            return files.rename(from, place + '/' + name);
        });
    if (moved) {
        log::warning("{} belongs to no topic, and is now in {}. Remove it if its topic was deleted.", name,
                     place);
        co_return;
    }
    const topic_partition where = partition_named(name).value();
    if (const auto successor = find_replica(where.topic, where.index)) {
        (*successor)->resume(fail(moved.error().within("a deleted topic's directory is in the way")));
    }
}

void local_partitions::follow(const image_change& change) {
    const cluster_image& image = metadata_.image();
    const auto self = image.brokers.find(configs_.node_id());
    const bool is_registered = self != image.brokers.end() && self->second.epoch == broker_epoch_;
    const auto acting_as = is_registered ? std::optional{self->first} : std::nullopt;
    if (std::exchange(acting_as_, acting_as) != acting_as || change.broker_configs_changed) {
        return follow_all();
    }
    for (const topic_info& topic : change.removed_topics) {
        drop(topic.name);
    }
    for (const std::string& name : change.changed_topics) {
        host(*image.find_topic(name));
    }
}

void local_partitions::follow_all() {
    const cluster_image& image = metadata_.image();
    for (auto next = topics_.begin(); next != topics_.end();) {
        if (const topic_state& topic = *next++->second.state; image.find_topic(topic.id) == nullptr) {
            drop(topic.name);
        }
    }
    for (const auto& [name, topic] : image.topics) {
        host(topic);
    }
}

void local_partitions::drop(std::string_view topic) {
    hosted_topic dropped = std::move(topics_.extract(topics_.find(topic)).mapped());
    std::erase(dropped.partitions, nullptr);
    being_removed_.insert(dropped.state->name);
    tasks_.spawn(
        remove(std::move(dropped), {error_code::unknown_topic_or_partition, "The topic has been deleted."}));
}

void local_partitions::host(const topic_info& topic) {
    hosted_topic& hosted = topics_[topic.name];
    if (!hosted.state) {
        hosted.state = std::make_shared<topic_state>(topic.name, topic.id);
    }
    hosted.state->config = configs_.for_topic(topic.name);
    hosted.partitions.resize(topic.partitions.size());
    partition_list moved;
    for (std::int32_t index = 0; index < std::ssize(topic.partitions); ++index) {
        std::shared_ptr<partition>& replica = hosted.partitions[index];
        const bool is_assigned = has_node(topic.partitions[index].replicas, configs_.node_id());
        if (is_assigned && !replica) {
            auto log = std::make_shared<segment_log>(
                files_, directory_ + '/' + topic_partition{topic.name, index}.text(), topic.id);
            replica = std::make_shared<partition>(loop_, space_, trips_, hosted.state, index, std::move(log));
            replica->hold_writes(being_removed_.contains(topic.name));
        }
        if (replica) {
            replica->assign(topic.partitions[index], is_assigned ? acting_as_ : std::nullopt);
        }
        if (replica && !is_assigned) {
            moved.push_back(std::exchange(replica, nullptr));
        }
    }
    if (!moved.empty()) {
        being_removed_.insert(topic.name);
        tasks_.spawn(remove({hosted.state, std::move(moved)}, {error_code::not_leader_or_follower}));
    }
}

task<> local_partitions::remove(hosted_topic topic, refusal reason) {
    const std::string name = topic.state->name;
    std::vector<std::shared_ptr<segment_log>> logs;
    for (const auto& replica : topic.partitions) {
        co_await replica->close(reason);
        logs.push_back(replica->log());
    }

    const std::string place = fmt::format("{}/{}.{}", trash(), topic.state->id.text(), removal_count_++);
    const result<> removed =
        co_await space_.run_with_reserve([&files = files_->files(), logs, place]() -> result<> {
            TRY(files.create_directories(place));
            for (std::size_t index = 0; index < logs.size(); ++index) {
                TRY(logs[index]->move_away(fmt::format("{}/{}", place, index)));
            }
            return {};
        });
    if (!removed) {
        // The name stays taken, so that a new topic does not write among the old one's files.
        log::error("removed replicas of {} keep their files until a restart: {}", name,
                   removed.error().message);
        co_return;
    }

    being_removed_.erase(being_removed_.find(name));
    if (const auto successor = topics_.find(name); successor != topics_.end()) {
        for (const auto& replica : successor->second.partitions) {
            if (replica && !being_removed_.contains(name)) {
                replica->hold_writes(false);
            }
        }
    }
    const result<> freed =
        co_await run_blocking(loop_, [&files = files_->files(), place] { return files.remove(place); });
    if (!freed) {
        log::warning("{}", freed.error().message);
    }
}

task<> local_partitions::empty_trash() {
    const result<> freed = co_await run_blocking(
        loop_, [&files = files_->files(), place = trash()] { return files.remove(place); });
    if (!freed) {
        log::warning("{}", freed.error().message);
    }
}

task<bool> local_partitions::close(duration time_limit) {
    const instant deadline = loop_.now() + time_limit;
    const partition_list replicas = all();
    const auto left = std::make_shared<partition_list>(replicas);
    for (const auto& replica : *left) {
        replica->log()->stop_upkeep();
        co_await replica->close({error_code::not_leader_or_follower, "The broker is stopping."});
    }
    for (int i = 0; i < logs_at_once; ++i) {
        tasks_.spawn(checkpoint_all(left, deadline));
    }
    co_await tasks_.join();
    co_return std::ranges::none_of(replicas,
                                   [](const auto& replica) { return replica->log()->needs_checkpoint(); });
}

task<> local_partitions::checkpoint_all(std::shared_ptr<partition_list> left, instant deadline) {
    while (!left->empty() && loop_.now() < deadline) {
        const std::shared_ptr<segment_log> stored = left->back()->log();
        left->pop_back();
        if (!stored->needs_checkpoint()) {
            continue;
        }
        if (const auto written = co_await run_blocking(loop_, [stored] { return stored->checkpoint(); });
            !written) {
            log::warning("no checkpoint for {}: {}", stored->directory(), written.error().message);
        }
    }
}

outcome<std::shared_ptr<partition>> local_partitions::find_replica(std::string_view topic,
                                                                   std::int32_t index) const {
    const auto hosted = topics_.find(topic);
    if (hosted == topics_.end() || index < 0 || index >= std::ssize(hosted->second.partitions)) {
        return refuse(error_code::unknown_topic_or_partition);
    }
    if (!hosted->second.partitions[index]) {
        return refuse(error_code::not_leader_or_follower);
    }
    return hosted->second.partitions[index];
}

outcome<std::shared_ptr<partition>> local_partitions::find_replica(const kafka::uuid& topic,
                                                                   std::int32_t index) const {
    const auto& names = metadata_.image().topic_names;
    const auto name = names.find(topic);
    return name == names.end() ? refuse(error_code::unknown_topic_id) : find_replica(name->second, index);
}

outcome<std::shared_ptr<partition>> local_partitions::find(std::string_view topic, std::int32_t index,
                                                           std::int32_t client_epoch) const {
    TRY_ASSIGN(std::shared_ptr<partition> replica, find_replica(topic, index));
    TRY(replica->check_serving(client_epoch));
    return replica;
}

partition_list local_partitions::all() const {
    partition_list found;
    for (const auto& [name, topic] : topics_) {
        std::ranges::copy_if(topic.partitions, std::back_inserter(found),
                             [](const auto& replica) { return replica != nullptr; });
    }
    return found;
}

partition_list local_partitions::with_data() const {
    partition_list found = all();
    std::erase_if(found, [](const auto& replica) {
        return replica->log()->size_bytes() == 0 || !replica->check_usable();
    });
    return found;
}

}  // namespace ferry::broker
