#pragma once

#include <memory>

#include "base/io/disk.hpp"

namespace ferry::broker {

struct directory_identity {
    std::string cluster_id;
    std::int32_t node_id = 0;
};

// A broker's directory, locked against other processes for as long as this lives. Its calls block.
class data_directory {
public:
    static constexpr std::int64_t format_version = 1;
    // Set aside, and given up when the disk is full: deleting a topic or records, committing offsets and
    // ending transactions all need a little space.
    static constexpr std::size_t reserve_bytes = 4 * mib;

    // A new directory gets `fresh` as its identity. An old one keeps its cluster id.
    static result<std::shared_ptr<data_directory>> open(disk& files, std::string path,
                                                        const directory_identity& fresh);

    data_directory(disk& files, std::string path, std::unique_ptr<file> lock, directory_identity identity)
        : files_{files}, path_{std::move(path)}, lock_{std::move(lock)}, identity_{std::move(identity)} {}

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] const directory_identity& identity() const { return identity_; }

    // Fails with `disk_full` unless as much again stays free.
    [[nodiscard]] result<> take_reserve() const;
    [[nodiscard]] result<> release_reserve() const;

private:
    disk& files_;
    std::string path_;
    std::unique_ptr<file> lock_;
    directory_identity identity_;
};

}  // namespace ferry::broker
