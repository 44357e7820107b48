#include "tests/simulation/scenario/faults/upheaval.hpp"

#include "tests/simulation/scenario/faults/log_files.hpp"

namespace ferry::simulation {
namespace {

// As an unclean election does. Gives the offset of the cut, if the last segment has a place for one. An
// application's transaction that lost its marker would hang, so with `spares_transactions` none does. Nor
// does an aborted one, which the next marker might commit (docs/guarantees.md).
std::optional<std::int64_t> cut_tail(stage& scene, test::memory_disk& disk,
                                     const kafka::topic_partition& which, bool spares_transactions) {
    const std::vector<std::string> segments =
        segments_of(disk, fmt::format("/{}-{}/", which.topic, which.partition));
    std::map<std::int64_t, std::int64_t> open;  // From a producer to its first offset.
    std::vector<batch_on_disk> places;
    for (const std::string& segment : segments) {
        places.clear();
        for (const batch_on_disk& batch : batches_in(disk, segment)) {
            if (open.empty() || !spares_transactions) {
                places.push_back(batch);
            }
            if (batch.is_abort_marker && open.contains(batch.producer.id)) {
                std::erase_if(places, [&](const auto& place) {
                    return place.base_offset > open.at(batch.producer.id);
                });
            }
            if (batch.control) {
                open.erase(batch.producer.id);
            } else if (batch.producer.transactional) {
                open.try_emplace(batch.producer.id, batch.base_offset);
            }
        }
    }
    if (places.empty()) {
        return std::nullopt;
    }
    const batch_on_disk& first_lost = scene.chance().one_of(places);
    cut_file(disk, segments.back(), first_lost.position);
    return first_lost.base_offset;
}

task<> rebuild(stage& scene, observer& clients, std::string region) {
    service& broker = scene.broker_in(region);
    broker.kill();
    broker.machine.disk.remove("/data").value();
    co_await clients.admit_applications(region);
}

void begin_another_log(stage& scene, observer& clients, std::int32_t partition, std::int64_t offset) {
    const kafka::topic_partition which{topic_name, partition};
    scene.note_cut("east", which, offset);
    scene.note({.kind = event_kind::route,
                .log = scene.log_name("east", which),
                .copy = scene.log_name("west", {scene.script.copy_name("east", topic_name), partition})});
    clients.read_again_from("east", which, offset);
}

task<> change_source(stage& scene, observer& clients) {
    co_await clients.read_everything("east");
    const upheaval change = scene.script.change;
    service& broker = scene.broker_in("east");
    if (change == upheaval::source_truncated) {
        broker.kill();
    } else {
        co_await (change == upheaval::source_rebuilt ? rebuild(scene, clients, "east")
                                                     : clients.delete_topic("east", topic_name));
        co_await scene.pause(0s, 5s);
    }
    for (std::int32_t partition = 0; partition < scene.script.partitions; ++partition) {
        if (change != upheaval::source_truncated) {
            begin_another_log(scene, clients, partition, 0);
        } else if (const auto cut = cut_tail(scene, broker.machine.disk, {topic_name, partition}, true)) {
            begin_another_log(scene, clients, partition, *cut);
        }
    }
    co_await clients.create_topic("east");
}

void truncate_target(stage& scene) {
    service& broker = scene.broker_in("west");
    broker.kill();
    for (std::int32_t partition = 0; partition < scene.script.partitions; ++partition) {
        cut_tail(scene, broker.machine.disk, {scene.script.copy_name("east", topic_name), partition}, false);
    }
}

}  // namespace

task<> change_history(stage& scene, observer& clients, applications& workload) {
    const upheaval change = scene.script.change;
    scene.awaited = name_of(change);
    scene.note_fault(name_of(change), "");
    if (change == upheaval::target_recreated) {
        co_return co_await clients.delete_topic("west", scene.script.copy_name("east", topic_name));
    }
    if (change == upheaval::target_truncated) {
        co_return truncate_target(scene);
    }
    if (change == upheaval::target_rebuilt) {
        co_return co_await rebuild(scene, clients, "west");
    }
    // Half of the time, the new log has grown past the mirror's position before the mirror sees it.
    const bool is_unseen = scene.chance().one_in(2);
    if (is_unseen) {
        scene.set_east_cut_off(true);
    }
    co_await workload.stop_producers("east");
    scene.awaited = name_of(change);
    co_await change_source(scene, clients);
    workload.start_producers("east");
    if (is_unseen) {
        co_await scene.pause(2s, 15s);
        scene.set_east_cut_off(false);
    }
}

}  // namespace ferry::simulation
