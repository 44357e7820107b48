#include "tests/simulation/scenario/faults/disk_faults.hpp"

#include "tests/simulation/scenario/faults/log_files.hpp"

namespace ferry::simulation {
namespace {

// In the midst of one of the next few changes to the disk, if there are any.
task<> die_while_writing(stage& scene, service& broker) {
    broker.machine.disk.die_after(scene.chance().between(0, 10));
    for (int looks = 20; looks > 0 && !broker.machine.disk.dead(); --looks) {
        co_await scene.pause(10ms, 50ms);
    }
    broker.kill();
}

task<> run_for_a_while(stage& scene, service& broker) {
    broker.start();
    co_await scene.outage();
    broker.kill();
}

struct written_marker {
    std::string segment;
    std::size_t position = 0;
};

// Looks so often that no client can have seen the marker yet.
task<std::optional<written_marker>> await_marker(stage& scene, test::memory_disk& disk) {
    const std::vector<std::string> segments =
        segments_of(disk, scene.chance().one_in(3) ? "__ferry" : topic_name);
    if (segments.empty()) {
        co_return std::nullopt;
    }
    const std::string& segment = scene.chance().one_of(segments);
    std::size_t size = disk.contents(segment).size();
    for (int looks = 5000; looks > 0; --looks) {
        co_await scene.pause(100us, 100us);
        if (!disk.has(segment)) {
            break;
        }
        if (std::exchange(size, disk.contents(segment).size()) < size) {
            if (const auto batches = batches_in(disk, segment); !batches.empty() && batches.back().control) {
                co_return written_marker{segment, batches.back().position};
            }
        }
    }
    co_return std::nullopt;
}

}  // namespace

task<> cut_power(stage& scene, service& broker) {
    co_await die_while_writing(scene, broker);
    broker.machine.disk.cut_power(&scene.chance());
}

task<> lose_pages(stage& scene, service& broker) {
    test::memory_disk& disk = broker.machine.disk;
    co_await die_while_writing(scene, broker);
    disk.lose_unsynced_sectors(scene.chance());
    disk.cut_power(&scene.chance());
    co_await run_for_a_while(scene, broker);
    for (const std::string& segment : segments_of(disk, "")) {
        const std::vector<batch_on_disk> sound = batches_in(disk, segment);
        if (const std::size_t end = sound.empty() ? 0 : sound.back().end_position();
            end < disk.contents(segment).size()) {
            cut_file(disk, segment, end);
        }
    }
}

task<> damage_a_batch(stage& scene, service& broker) {
    test::memory_disk& disk = broker.machine.disk;
    broker.kill();
    const std::vector<std::string> segments = segments_of(disk, topic_name);
    if (segments.empty()) {
        co_return;
    }
    const std::string& segment = scene.chance().one_of(segments);
    std::vector<batch_on_disk> batches = batches_in(disk, segment);
    if (batches.size() < 2) {
        co_return;
    }
    batches.pop_back();  // That would pass for a torn tail.
    const std::size_t position = scene.chance().one_of(batches).end_position() - 1;
    flip_byte(disk, segment, position);
    co_await run_for_a_while(scene, broker);
    if (disk.has(segment)) {
        flip_byte(disk, segment, position);
    }
}

task<> lose_a_marker(stage& scene, service& broker) {
    test::memory_disk& disk = broker.machine.disk;
    const std::optional<written_marker> marker = co_await await_marker(scene, disk);
    std::vector<std::string> clients = scene.client_hosts();
    clients.emplace_back("director");
    for (const std::string& client : clients) {
        scene.around.net.block(broker.machine.name, client);
        scene.around.net.block(client, broker.machine.name);
    }
    co_await scene.pause(300ms, 300ms);  // The coordinator completes the transaction.
    broker.kill();
    if (marker && disk.has(marker->segment) &&
        batches_in(disk, marker->segment).back().position == marker->position) {
        cut_file(disk, marker->segment, marker->position);
        scene.note_fault("marker-removed", marker->segment);
    }
    for (const std::string& client : clients) {
        scene.around.net.reset_connections(client);
        scene.around.net.unblock(broker.machine.name, client);
        scene.around.net.unblock(client, broker.machine.name);
    }
}

}  // namespace ferry::simulation
