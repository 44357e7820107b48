#include "base/system/blocking_pool.hpp"

namespace ferry {

blocking_pool::~blocking_pool() {
    const std::lock_guard lock{mutex_};
    closing_ = true;
    changed_.notify_all();
}

void blocking_pool::run(callback job) {
    {
        const std::lock_guard lock{mutex_};
        jobs_.push_back(std::move(job));
        if (jobs_.size() > idle_ && threads_.size() < threads_max) {
            threads_.emplace_back([this] { serve(); });
        }
    }
    changed_.notify_one();
}

void blocking_pool::serve() {
    std::unique_lock lock{mutex_};
    while (true) {
        ++idle_;
        changed_.wait(lock, [this] { return closing_ || !jobs_.empty(); });
        --idle_;
        if (jobs_.empty()) {
            return;
        }
        callback job = std::move(jobs_.front());
        jobs_.pop_front();
        lock.unlock();
        job();
        job = nullptr;
        lock.lock();
    }
}

}  // namespace ferry
