#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/error.hpp"

// Every call here blocks and may come from any thread. On an event loop, wrap it in run_blocking.
// Nothing survives a power cut until it is synced: contents by file::sync, names by sync_directory.
namespace ferry {

class file {
public:
    virtual ~file() = default;

    // Fewer bytes than asked for only at the end of the file.
    virtual result<std::size_t> read_at(std::uint64_t position, byte_span into) = 0;
    // A failed write may have written a part.
    virtual result<> write_at(std::uint64_t position, std::span<const byte_view> pieces) = 0;
    virtual result<> truncate(std::uint64_t size) = 0;
    virtual result<> sync() = 0;
    virtual result<std::uint64_t> size() = 0;
    // Held until the file is closed. Fails with `in_use` if someone else holds it.
    virtual result<> lock() = 0;

    // Brings these bytes into the system's cache, so that stream::write_file will not wait for the disk.
    virtual result<> prefetch(std::uint64_t /*position*/, std::uint64_t /*size*/) { return {}; }
    // The system's, or -1.
    [[nodiscard]] virtual int descriptor() const { return -1; }

    // `malformed` if the file ends first.
    result<> read_exactly_at(std::uint64_t position, byte_span into);
};

// A part of a file. It stays readable when the file is removed or replaced.
struct file_range {
    std::shared_ptr<file> source;
    std::uint64_t position = 0;
    std::uint64_t size = 0;

    [[nodiscard]] result<shared_bytes> load() const;
};

enum class open_mode : std::uint8_t { existing, create_if_missing, create_empty };

struct directory_entry {
    std::string name;
    bool is_directory = false;
};

struct disk_space {
    std::uint64_t total_bytes = 0;
    std::uint64_t free_bytes = 0;
};

class disk {
public:
    virtual ~disk() = default;

    virtual result<std::unique_ptr<file>> open(const std::string& path, open_mode mode) = 0;
    virtual result<> create_directories(const std::string& path) = 0;
    // Sorted by name.
    virtual result<std::vector<directory_entry>> list(const std::string& path) = 0;
    virtual result<> rename(const std::string& from, const std::string& to) = 0;
    // A file or a whole directory. One that is missing is no error.
    virtual result<> remove(const std::string& path) = 0;
    virtual result<> sync_directory(const std::string& path) = 0;
    virtual result<disk_space> space(const std::string& path) = 0;
};

}  // namespace ferry
