#pragma once

#include <memory>

#include "base/async/condition.hpp"
#include "base/async/task.hpp"
#include "base/bytes.hpp"

namespace ferry::replicator {

// The bytes that one lane may hold in fetch replies. When they are used up, fetching pauses and nothing is
// dropped. A broker always returns a whole first batch, so one reply can overdraw it by that much.
class fetch_budget {
public:
    // A share of the budget, returned when the last copy of it is destroyed.
    class lease {
    public:
        explicit lease(fetch_budget& budget) : budget_{budget} {}
        lease(const lease&) = delete;
        lease& operator=(const lease&) = delete;
        ~lease() { resize(0); }

        void resize(std::size_t bytes) {
            budget_.used_ = budget_.used_ - bytes_ + bytes;
            if (bytes < std::exchange(bytes_, bytes)) {
                budget_.freed_.notify_all();
            }
        }

        // The same bytes, which now keep the lease for as long as any slice of them lives. All that is tied
        // to one lease must lie in one reply.
        static shared_bytes tie(const std::shared_ptr<lease>& share, const shared_bytes& bytes) {
            if (!bytes.empty()) {
                share->reply_ = bytes;
            }
            return {share, bytes.writable()};
        }

    private:
        fetch_budget& budget_;
        std::size_t bytes_ = 0;
        shared_bytes reply_;
    };

    fetch_budget(event_loop& loop, std::size_t limit) : limit_{limit}, freed_{loop} {}

    task<std::shared_ptr<lease>> reserve(std::size_t bytes) {
        while (used_ > 0 && used_ + bytes > limit_) {
            co_await freed_.wait();
        }
        auto share = std::make_shared<lease>(*this);
        share->resize(bytes);
        co_return share;
    }

    [[nodiscard]] std::size_t limit() const { return limit_; }

private:
    std::size_t limit_;
    std::size_t used_ = 0;
    condition freed_;
};

}  // namespace ferry::replicator
