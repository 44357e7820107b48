#include "base/system/posix_disk.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

namespace ferry {
namespace {

namespace fs = std::filesystem;

std::unexpected<error> disk_failure(std::string_view action, const std::string& path, int cause = errno) {
    error_kind kind = error_kind::io;
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG) {
        kind = error_kind::disk_full;
    } else if (cause == ENOENT) {
        kind = error_kind::not_found;
    } else if (cause == EWOULDBLOCK) {
        kind = error_kind::in_use;
    }
    return fail(kind, "cannot {} {}: {}", action, path, std::generic_category().message(cause));
}

result<> outcome_of(std::string_view action, const std::string& path, std::error_code problem) {
    return problem ? disk_failure(action, path, problem.value()) : result<>{};
}

// False also before Linux 6.5, which brought cachestat(2). The C library has no wrapper for it yet.
bool is_cached(int descriptor, std::uint64_t position, std::uint64_t size) {
    constexpr long cachestat_call = 451;
    static const auto page_bytes = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
    const std::array range{position, size};
    std::array<std::uint64_t, 5> page_counts{};  // The first is of those in the cache.
    return ::syscall(cachestat_call, descriptor, range.data(), page_counts.data(), 0) == 0 &&
           page_counts.front() == (position + size - 1) / page_bytes - position / page_bytes + 1;
}

class posix_file final : public file {
public:
    posix_file(int descriptor, std::string path) : descriptor_{descriptor}, path_{std::move(path)} {}
    posix_file(const posix_file&) = delete;
    posix_file& operator=(const posix_file&) = delete;
    ~posix_file() override { ::close(descriptor_); }

    result<std::size_t> read_at(std::uint64_t position, byte_span into) override {
        std::size_t done = 0;
        while (done < into.size()) {
            const ssize_t count = ::pread(descriptor_, into.data() + done, into.size() - done,
                                          static_cast<off_t>(position + done));
            if (count == 0) {
                break;
            }
            if (count < 0 && errno != EINTR) {
                return disk_failure("read", path_);
            }
            done += std::max<ssize_t>(count, 0);
        }
        return done;
    }

    result<> write_at(std::uint64_t position, std::span<const byte_view> pieces) override {
        std::vector<iovec> vectors;
        vectors.reserve(pieces.size());
        for (const byte_view piece : pieces) {
            vectors.push_back({const_cast<std::uint8_t*>(piece.data()), piece.size()});
        }
        for (std::span left{vectors}; !left.empty();) {
            const int count = static_cast<int>(std::min<std::size_t>(left.size(), IOV_MAX));
            const ssize_t outcome = ::pwritev(descriptor_, left.data(), count, static_cast<off_t>(position));
            if (outcome < 0 && errno != EINTR) {
                return disk_failure("write", path_);
            }
            std::size_t written = std::max<ssize_t>(outcome, 0);
            position += written;
            while (!left.empty() && written >= left.front().iov_len) {
                written -= left.front().iov_len;
                left = left.subspan(1);
            }
            if (!left.empty()) {
                left.front() = {static_cast<char*>(left.front().iov_base) + written,
                                left.front().iov_len - written};
            }
        }
        return {};
    }

    result<> truncate(std::uint64_t size) override {
        return checked("truncate", ::ftruncate(descriptor_, static_cast<off_t>(size)));
    }

    result<> sync() override { return checked("sync", ::fdatasync(descriptor_)); }

    result<std::uint64_t> size() override {
        struct stat status{};
        TRY(checked("measure", ::fstat(descriptor_, &status)));
        return status.st_size;
    }

    result<> lock() override { return checked("lock", ::flock(descriptor_, LOCK_EX | LOCK_NB)); }

    // readahead(2) only starts the reads. Sending to nowhere waits for them, and copies nothing.
    result<> prefetch(std::uint64_t position, std::uint64_t size) override {
        static const int nowhere = ::open("/dev/null", O_WRONLY | O_CLOEXEC);
        const auto end = static_cast<off_t>(position + size);
        if (size > 0 && is_cached(descriptor_, position, size)) {
            position += size - 1;  // Pages count as cached while they are still being read, in order.
        }
        for (auto next = static_cast<off_t>(position); next < end;) {
            const ssize_t count = ::sendfile(nowhere, descriptor_, &next, end - next);
            if (count == 0 || (count < 0 && errno != EINTR)) {
                return disk_failure("read", path_, count == 0 ? ENODATA : errno);
            }
        }
        return {};
    }

    [[nodiscard]] int descriptor() const override { return descriptor_; }

    result<> sync_with_metadata() { return checked("sync", ::fsync(descriptor_)); }

private:
    [[nodiscard]] result<> checked(std::string_view action, int outcome) const {
        return outcome == 0 ? result<>{} : disk_failure(action, path_);
    }

    int descriptor_;
    std::string path_;
};

class posix_disk final : public disk {
public:
    result<std::unique_ptr<file>> open(const std::string& path, open_mode mode) override {
        int flags = O_RDWR | O_CLOEXEC;
        flags |= mode == open_mode::existing ? 0 : O_CREAT;
        flags |= mode == open_mode::create_empty ? O_TRUNC : 0;
        const int descriptor = ::open(path.c_str(), flags, 0644);
        if (descriptor < 0) {
            return disk_failure("open", path);
        }
        return std::make_unique<posix_file>(descriptor, path);
    }

    result<> create_directories(const std::string& path) override {
        std::error_code problem;
        fs::create_directories(path, problem);
        return outcome_of("create", path, problem);
    }

    result<std::vector<directory_entry>> list(const std::string& path) override {
        std::vector<directory_entry> entries;
        std::error_code problem;
        for (fs::directory_iterator entry{path, problem}; !problem && entry != fs::directory_iterator{};
             entry.increment(problem)) {
            std::error_code vanished;
            entries.push_back({entry->path().filename().string(), entry->is_directory(vanished)});
        }
        TRY(outcome_of("list", path, problem));
        std::ranges::sort(entries, {}, &directory_entry::name);
        return entries;
    }

    result<> rename(const std::string& from, const std::string& to) override {
        std::error_code problem;
        fs::rename(from, to, problem);
        return outcome_of("rename", from, problem);
    }

    result<> remove(const std::string& path) override {
        std::error_code problem;
        fs::remove_all(path, problem);
        return outcome_of("remove", path, problem);
    }

    result<> sync_directory(const std::string& path) override {
        const int descriptor = ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (descriptor < 0) {
            return disk_failure("open", path);
        }
        return posix_file{descriptor, path}.sync_with_metadata();
    }

    result<disk_space> space(const std::string& path) override {
        std::error_code problem;
        const fs::space_info found = fs::space(path, problem);
        TRY(outcome_of("measure", path, problem));
        return disk_space{found.capacity, found.available};
    }
};

}  // namespace

std::unique_ptr<disk> make_posix_disk() {
    return std::make_unique<posix_disk>();
}

}  // namespace ferry
