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
    // Fetches that are under way may use all of the budget, which a WAN needs. But once this share of it
    // waits for the target, reading further ahead would only let the bytes fall out of the CPU's cache.
    static constexpr std::size_t waiting_share_divisor = 4;

    // A share of the budget, returned when the last copy of it is destroyed.
    class lease {
    public:
        lease(fetch_budget& budget, std::size_t bytes) : budget_{budget}, bytes_{bytes} {
            budget_.used_ += bytes;
        }
        lease(const lease&) = delete;
        lease& operator=(const lease&) = delete;
        ~lease() {
            budget_.used_ -= bytes_;
            budget_.waiting_ -= has_reply_ ? bytes_ : 0;
            budget_.freed_.notify_all();
        }

        // The reply has come, and takes this much.
        void fill(std::size_t bytes) {
            budget_.used_ = budget_.used_ - std::exchange(bytes_, bytes) + bytes;
            budget_.waiting_ += bytes;
            budget_.freed_.notify_all();
            has_reply_ = true;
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
        std::size_t bytes_;
        bool has_reply_ = false;
        shared_bytes reply_;
    };

    fetch_budget(event_loop& loop, std::size_t limit) : limit_{limit}, freed_{loop} {}

    task<std::shared_ptr<lease>> reserve(std::size_t bytes) {
        while (waiting_ > limit_ / waiting_share_divisor || (used_ > 0 && used_ + bytes > limit_)) {
            co_await freed_.wait();
        }
        co_return std::make_shared<lease>(*this, bytes);
    }

    [[nodiscard]] std::size_t limit() const { return limit_; }

private:
    std::size_t limit_;
    std::size_t used_ = 0;
    std::size_t waiting_ = 0;
    condition freed_;
};

}  // namespace ferry::replicator
