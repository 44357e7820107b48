#include "broker/coordination/shard_directory.hpp"

#include <algorithm>

#include "base/async/backoff.hpp"
#include "base/log.hpp"
#include "broker/coordination/key_partition.hpp"

namespace ferry::broker {

void shard_directory::leadership::unload() {
    if (current) {
        current->writer().close();
        current->stop();
        current.reset();
    }
}

shard_directory::shard_directory(const coordinator_context& context, state_topic topic, factory make_shard)
    : context_{context}, topic_{topic}, make_shard_{std::move(make_shard)}, changed_{context.loop} {
    context_.cluster.watch([this](const image_change&) { follow_leaders(); });
    follow_leaders();
}

void shard_directory::follow_leaders() {
    const topic_info* topic = context_.cluster.image().find_topic(topic_.name);
    const auto leads = [&](std::int32_t index) {
        return topic != nullptr && index < std::ssize(topic->partitions) &&
               topic->partitions[index].leader == context_.configs.node_id();
    };
    std::erase_if(led_, [&](const auto& entry) {
        const auto& [index, term] = entry;
        return !leads(index) || term.topic_id != topic->id ||
               term.epoch != topic->partitions[index].leader_epoch;
    });
    for (std::int32_t index = 0; topic != nullptr && index < std::ssize(topic->partitions); ++index) {
        if (leads(index) && !led_.contains(index)) {
            leadership& term =
                led_.try_emplace(index, context_.loop, topic->id, topic->partitions[index].leader_epoch)
                    .first->second;
            term.running.spawn(lead({topic->name, index}, term));
        }
    }
    changed_.notify_all();
}

task<> shard_directory::lead(topic_partition where, leadership& term) {
    for (backoff pauses{100ms, 2s};; co_await context_.loop.sleep_for(pauses.next(context_.random))) {
        const std::shared_ptr<shard> fresh = make_shard_(where, term.epoch);
        if (const outcome<> loaded = co_await load(where, *fresh); !loaded) {
            // Too few replicas have an alert of their own, and pass.
            const bool is_passing = loaded.error().code == error_code::not_enough_replicas_after_append ||
                                    loaded.error().code == error_code::not_leader_or_follower;
            const std::string text =
                fmt::format("{}: cannot load, so its clients are told to wait: {} {}", where.text(),
                            name_of(loaded.error().code), loaded.error().message);
            if (is_passing) {
                log::info("{}", text);
            } else {
                log::error("{}", text);
            }
            continue;
        }
        term.current = fresh;
        fresh->start();
        changed_.notify_all();

        const refusal failure = co_await fresh->writer().follow_writes();
        log::warning("{}: a write failed, so its state is read again from the log: {} {}", where.text(),
                     name_of(failure.code), failure.message);
        term.unload();
    }
}

// A record that cannot be read stops the load: serving without it could hand out an old offset or epoch.
task<outcome<>> shard_directory::load(const topic_partition& where, shard& fresh) {
    outcome<> parsed;
    const auto on_record = [&](const kafka::batch_header& batch, const kafka::record_view& record) {
        if (const result<> applied = fresh.replay(batch, record); !applied && parsed) {
            parsed =
                refuse(error_code::corrupt_message, "offset {}: {}", record.offset, applied.error().message);
        }
    };
    const auto on_marker = [&](const kafka::batch_header& batch, kafka::control_type outcome) {
        fresh.replay_marker(batch, outcome);
    };
    CO_TRY(co_await context_.storage.replay(where, {on_record, on_marker}));
    co_return parsed;
}

task<> shard_directory::create_topic() {
    const configuration& configs = context_.configs;
    const outcome<created_topic> created = co_await context_.cluster.create_topic(
        {.name = std::string{topic_.name},
         .partitions = static_cast<std::int32_t>(configs.number(topic_.partitions_config)),
         .replication_factor = static_cast<std::int16_t>(configs.number(topic_.replication_config)),
         .configs = {{"cleanup.policy", "compact"},
                     {"compression.type", "producer"},
                     {"segment.bytes", std::string{configs.text(topic_.segment_bytes_config)}}}},
        context_.random);
    if (!created && created.error().code != error_code::topic_already_exists) {
        log::warning("cannot create {}, whose replicas {} sets: {}", topic_.name, topic_.replication_config,
                     created.error().message);
    }
}

task<outcome<topic_partition>> shard_directory::partition_of(std::string key) {
    if (context_.cluster.image().find_topic(topic_.name) == nullptr) {
        co_await create_topic();
    }
    const topic_info* topic = context_.cluster.image().find_topic(topic_.name);
    if (topic == nullptr) {
        co_return refuse(error_code::coordinator_not_available);
    }
    co_return topic_partition{topic->name, partition_for_key(key, topic->partitions.size())};
}

task<outcome<broker_info>> shard_directory::coordinator_of(std::string key) {
    CO_TRY_ASSIGN(const topic_partition where, co_await partition_of(std::move(key)));
    const cluster_image& image = context_.cluster.image();
    const auto leader = image.brokers.find(image.find_partition(where.topic, where.index)->leader);
    if (leader == image.brokers.end()) {
        co_return refuse(error_code::coordinator_not_available);
    }
    co_return leader->second;
}

task<outcome<std::shared_ptr<shard>>> shard_directory::find(std::string_view key) {
    const topic_info* topic = context_.cluster.image().find_topic(topic_.name);
    return find_partition(topic == nullptr ? -1 : partition_for_key(key, topic->partitions.size()));
}

task<outcome<std::shared_ptr<shard>>> shard_directory::find_partition(std::int32_t index) {
    const instant deadline = context_.loop.now() + load_patience;
    do {
        const auto term = led_.find(index);
        if (term == led_.end()) {
            co_return refuse(error_code::not_coordinator);
        }
        if (term->second.current) {
            co_return term->second.current;
        }
    } while (co_await changed_.wait_until(deadline));
    co_return refuse(error_code::coordinator_load_in_progress);
}

task<outcome<std::vector<std::shared_ptr<shard>>>> shard_directory::find_all() {
    const instant deadline = context_.loop.now() + load_patience;
    do {
        if (std::vector<std::shared_ptr<shard>> all = loaded(); all.size() == led_.size()) {
            co_return all;
        }
    } while (co_await changed_.wait_until(deadline));
    co_return refuse(error_code::coordinator_load_in_progress);
}

std::vector<std::shared_ptr<shard>> shard_directory::loaded() const {
    std::vector<std::shared_ptr<shard>> all;
    for (const auto& [index, term] : led_) {
        if (term.current) {
            all.push_back(term.current);
        }
    }
    return all;
}

}  // namespace ferry::broker
