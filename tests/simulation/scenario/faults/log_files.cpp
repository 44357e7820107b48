#include "tests/simulation/scenario/faults/log_files.hpp"

#include "kafka/records/control_record.hpp"

namespace ferry::simulation {

std::vector<std::string> segments_of(const test::memory_disk& disk, std::string_view part) {
    std::vector<std::string> paths = disk.paths_ending(".log");
    std::erase_if(paths, [&](const std::string& path) { return !path.contains(part); });
    return paths;
}

std::vector<batch_on_disk> batches_in(test::memory_disk& disk, const std::string& segment) {
    std::vector<batch_on_disk> found;
    std::size_t position = 0;
    for (kafka::batch_splitter batches{as_bytes(disk.contents(segment))}; batches.has_next();) {
        const auto batch = batches.next();
        // The CRC does not cover the offset.
        if (!batch || !batch->check_crc() ||
            (!found.empty() && batch->base_offset < found.back().next_offset())) {
            break;
        }
        found.push_back({*batch, position});
        if (batch->control) {
            const auto marker = kafka::read_control_record(*batch).value();
            found.back().is_abort_marker = marker && marker->type == kafka::control_type::abort;
        }
        position += batch->size;
    }
    return found;
}

void cut_file(test::memory_disk& disk, const std::string& path, std::size_t size) {
    disk.contents(path).resize(size);
    disk.open(path, open_mode::existing).value()->sync().value();
}

void flip_byte(test::memory_disk& disk, const std::string& path, std::size_t position) {
    disk.contents(path).at(position) ^= 1;
    disk.open(path, open_mode::existing).value()->sync().value();
}

}  // namespace ferry::simulation
