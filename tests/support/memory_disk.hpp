#pragma once

#include <limits>
#include <map>
#include <mutex>
#include <optional>

#include "base/io/disk.hpp"
#include "base/io/random.hpp"

namespace ferry::test {

// A disk that keeps only what was synced through a power cut, and that can fill up or die.
// Like a real one it serves any thread. The members that only tests call are for when it is at rest.
class memory_disk final : public disk {
public:
    memory_disk();

    result<std::unique_ptr<file>> open(const std::string& path, open_mode mode) override;
    result<> create_directories(const std::string& path) override;
    result<std::vector<directory_entry>> list(const std::string& path) override;
    result<> rename(const std::string& from, const std::string& to) override;
    result<> remove(const std::string& path) override;
    result<> sync_directory(const std::string& path) override;
    result<disk_space> space(const std::string& path) override;

    // That many more changes succeed, and then none: a process that is killed there.
    void die_after(int changes) { changes_left_ = changes; }
    [[nodiscard]] bool dead() const { return changes_left_ == -1; }
    void revive() { changes_left_.reset(); }
    // With `tearing`, a file also keeps a random part of what was appended since its last sync.
    void cut_power(random_source* tearing = nullptr);
    // Before a power cut: zeroes some of the sectors that were appended since each file's last sync.
    void lose_unsynced_sectors(random_source& chance);
    void leave_free(std::uint64_t bytes) { capacity_ = used_bytes() + bytes; }
    void make_room() { capacity_ = std::numeric_limits<std::int64_t>::max(); }

    // To read or damage.
    std::string& contents(const std::string& path) { return names_.at(path)->contents; }
    [[nodiscard]] bool has(const std::string& path) const { return names_.contains(path); }
    [[nodiscard]] std::vector<std::string> paths_ending(std::string_view suffix) const;
    [[nodiscard]] int open_files() const { return open_files_; }
    [[nodiscard]] int file_syncs() const { return file_syncs_; }

private:
    class handle;

    struct inode {
        bool is_directory = false;
        bool locked = false;
        std::string contents;
        std::string synced;
    };
    using name_map = std::map<std::string, std::shared_ptr<inode>>;

    result<> change();
    [[nodiscard]] std::uint64_t used_bytes() const;

    std::recursive_mutex mutex_;
    name_map names_;
    name_map synced_names_;
    std::uint64_t capacity_ = std::numeric_limits<std::int64_t>::max();
    std::optional<int> changes_left_;
    int open_files_ = 0;
    int file_syncs_ = 0;
};

}  // namespace ferry::test
