#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include "base/io/disk.hpp"

namespace ferry::broker {

class cached_file;

// Keeps a bounded number of files open, so that the number of partitions does not depend on the process's
// limit. The least recently used is closed once nobody holds it. For any thread.
class file_cache {
public:
    file_cache(disk& files, std::size_t open_max) : files_{files}, open_max_{open_max} {}

    [[nodiscard]] disk& files() const { return files_; }

private:
    friend class cached_file;

    disk& files_;
    std::size_t open_max_;
    std::mutex mutex_;
    std::list<const cached_file*> by_use_;  // The most recent is first.
};

// A path that is opened when it is needed.
class cached_file {
public:
    cached_file(file_cache& cache, std::string path) : cache_{cache}, path_{std::move(path)} {}
    cached_file(const cached_file&) = delete;
    cached_file& operator=(const cached_file&) = delete;
    ~cached_file();

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] result<std::shared_ptr<file>> open(open_mode mode = open_mode::existing) const;
    [[nodiscard]] result<> sync() const;

private:
    file_cache& cache_;
    std::string path_;
    // Both are guarded by the cache's mutex.
    mutable std::shared_ptr<file> handle_;
    mutable std::list<const cached_file*>::iterator place_;
};

}  // namespace ferry::broker
