#pragma once

#include <string>
#include <vector>

#include "kafka/records/batch_header.hpp"
#include "tests/support/memory_disk.hpp"

// Reading and changing a broker's segments from outside it.
namespace ferry::simulation {

struct batch_on_disk : kafka::batch_header {
    std::size_t position = 0;
    bool is_abort_marker = false;

    [[nodiscard]] std::size_t end_position() const { return position + size; }
};

// Of the topics whose names contain `part`, in the order of their offsets.
std::vector<std::string> segments_of(const test::memory_disk& disk, std::string_view part);
// Up to the first that is not sound.
std::vector<batch_on_disk> batches_in(test::memory_disk& disk, const std::string& segment);

void cut_file(test::memory_disk& disk, const std::string& path, std::size_t size);
void flip_byte(test::memory_disk& disk, const std::string& path, std::size_t position);

}  // namespace ferry::simulation
