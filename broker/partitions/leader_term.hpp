#pragma once

#include "base/async/condition.hpp"
#include "base/async/task.hpp"
#include "broker/log/refusal.hpp"
#include "broker/metadata/metadata_command.hpp"

namespace ferry::broker {

struct follower_identity {
    std::int32_t id = -1;
    std::int64_t broker_epoch = -1;
};

// A replica's time as a partition's leader, in one leader epoch: how far the followers have come,
// and who should be in sync. Writes hold on to it, and so learn when it is over.
class leader_term {
public:
    // A follower that keeps pace holds the high watermark back for this long, so that it can reach it and
    // join.
    static constexpr duration joining_time = 1s;

    leader_term(event_loop& loop, const partition_info& state, std::int64_t first_offset,
                std::int64_t committed);

    [[nodiscard]] std::int64_t first_offset() const { return first_offset_; }

    void follow(const partition_info& state);
    void end(refusal reason);

    // The follower holds the leader's log from `start` up to `offset`.
    void note_fetch(follower_identity from, std::int64_t start, std::int64_t offset, std::int64_t leader_end);
    [[nodiscard]] bool is_in_sync_at(std::int32_t follower, std::int64_t offset) const;

    // Gives the high watermark, after raising it to what all hold who are, or may by now be, in sync.
    std::int64_t commit(std::int64_t leader_end);

    // Who should be in sync, if that is not who is. It stays the same until the partition has a new version.
    std::optional<in_sync_proposal> review(const cluster_image& image, std::int64_t leader_end,
                                           duration lag_max);

    task<outcome<>> await_commit(std::int64_t end_offset, instant deadline);
    // A leader that is cut off does not know that it was deposed. It still led when a confirmation began, if
    // all
    // who could succeed it send a fetch afterwards. Until they have, their fetches must not wait.
    std::int64_t begin_confirmation() { return ++round_; }
    task<outcome<>> await_confirmation(std::int64_t round, instant deadline);
    [[nodiscard]] bool wants_word_from(std::int32_t follower) const;
    // Until no replica in sync has records before the offset.
    task<outcome<>> await_deletion(std::int64_t offset, instant deadline);

private:
    struct follower {
        std::int64_t broker_epoch = -1;
        std::int64_t start = -1;
        std::int64_t end = -1;
        instant caught_up;
        instant joining_until;
        instant last_fetch;
        std::int64_t leader_end_then = -1;
        // A fetch may have been sent before the round in which it arrives. The next one was not.
        std::int64_t last_round = 0;
        std::int64_t confirmed_round = 0;
    };

    [[nodiscard]] bool holds_back(std::int32_t id, const follower& known) const;

    event_loop& loop_;
    partition_info state_;
    std::int64_t first_offset_;
    std::int64_t committed_;
    std::int64_t round_ = 0;
    std::map<std::int32_t, follower> followers_;
    std::optional<in_sync_proposal> proposed_;
    std::optional<refusal> ended_;
    condition changed_;
};

}  // namespace ferry::broker
