#include "broker/log/file_cache.hpp"

namespace ferry::broker {

cached_file::~cached_file() {
    const std::lock_guard lock{cache_.mutex_};
    if (handle_) {
        cache_.by_use_.erase(place_);
    }
}

result<std::shared_ptr<file>> cached_file::open(open_mode mode) const {
    if (const std::lock_guard lock{cache_.mutex_}; handle_) {
        cache_.by_use_.splice(cache_.by_use_.begin(), cache_.by_use_, place_);
        return handle_;
    }

    // Opening and closing can be slow, so both happen outside the lock.
    TRY_ASSIGN(std::shared_ptr<file> opened, cache_.files_.open(path_, mode));
    std::shared_ptr<file> evicted;
    const std::lock_guard lock{cache_.mutex_};
    if (!handle_) {
        if (cache_.by_use_.size() >= cache_.open_max_) {
            evicted = std::move(cache_.by_use_.back()->handle_);
            cache_.by_use_.pop_back();
        }
        handle_ = std::move(opened);
        place_ = cache_.by_use_.insert(cache_.by_use_.begin(), this);
    }
    return handle_;
}

result<> cached_file::sync() const {
    TRY_ASSIGN(const auto handle, open());
    return handle->sync();
}

}  // namespace ferry::broker
