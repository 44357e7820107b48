#pragma once

#include <atomic>
#include <memory>

#include "base/async/condition.hpp"
#include "base/async/task.hpp"
#include "base/bytes.hpp"
#include "base/error.hpp"

namespace ferry::replicator {

// A flow's `memory`, as its lanes' threads share it. A broker always returns a whole batch, and one that does
// not fit in its lane's share borrows from all of them. Only one does so at a time.
struct flow_memory {
    explicit flow_memory(std::size_t total) : bytes{total} {}

    // However small the budget, batches up to this size are copied.
    static constexpr std::size_t batch_bytes_always_taken = 16 * mib;

    [[nodiscard]] std::size_t reply_bytes_max() const { return std::max(bytes, batch_bytes_always_taken); }
    [[nodiscard]] std::size_t decompressed_bytes_max() const {
        return std::max(bytes / 2, batch_bytes_always_taken);
    }

    const std::size_t bytes;
    std::atomic<std::size_t> borrowed = 0;
};

// The bytes that one lane may hold in fetch replies. When they are used up, fetching pauses and nothing is
// dropped.
class fetch_budget {
public:
    // Live partitions, and a gap that holds up what was read ahead, go before the rest of a backlog.
    enum class urgency : std::uint8_t { ordinary, urgent };

    // A share of the budget, returned when the last copy of it is destroyed.
    class lease {
    public:
        lease(fetch_budget& budget, std::size_t bytes) : budget_{budget} { resize(bytes); }
        lease(const lease&) = delete;
        lease& operator=(const lease&) = delete;
        ~lease();

        // A reply of this size is about to be read. Fails with `too_large` if it cannot be had.
        task<result<>> make_room(std::size_t bytes, bool may_borrow);
        // Its batches now wait for the target, and take this much more.
        void queue(std::size_t overhead);

        // The same bytes, which now keep the lease for as long as any slice of them lives. All that is tied
        // to one lease must lie in one reply.
        static shared_bytes tie(const std::shared_ptr<lease>& share, const shared_bytes& bytes);

    private:
        void resize(std::size_t bytes);

        fetch_budget& budget_;
        std::size_t bytes_ = 0;
        bool is_queued_ = false;
        bool has_borrowed_ = false;
        shared_bytes reply_;
    };

    fetch_budget(event_loop& loop, std::shared_ptr<flow_memory> flow, std::size_t share)
        : flow_{std::move(flow)}, share_{share}, changed_{loop} {}

    // Null if there is no room now.
    std::shared_ptr<lease> try_reserve(std::size_t bytes, urgency need);
    // Until there may be room. Another lane's return of what it borrowed is found by looking again.
    suspension wait() { return changed_.wait_for(50ms); }
    void wake() { changed_.notify_all(); }

    [[nodiscard]] std::size_t share() const { return share_; }

private:
    [[nodiscard]] std::size_t limit() const;

    std::shared_ptr<flow_memory> flow_;
    std::size_t share_;
    std::size_t used_ = 0;
    std::size_t queued_ = 0;
    condition changed_;
};

}  // namespace ferry::replicator
