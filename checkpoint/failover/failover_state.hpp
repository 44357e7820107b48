#pragma once

#include <memory>
#include <set>

#include "checkpoint/failover/events.hpp"

namespace ferry::checkpoint {

// Older operations stay in the journal, and in memory only while some topic is failed over by them.
inline constexpr std::size_t operations_kept_max = 100;

using shared_operation = std::shared_ptr<const operation>;

// Which way one source topic goes.
struct topic_standing {
    std::int32_t promoted_by = 0;      // An operation's number, or 0.
    std::int32_t promoted_before = 0;  // For when a hand-over is taken back.
    bool is_handed = false;
    bool is_held = false;
    // Since the promotion, a failback has fenced the target. If the source dies before the hand-over, this
    // journal cannot tell where the applications are, so the topic may be forced over again.
    bool may_have_left = false;
    std::int64_t left_with = 0;  // That failback's key.
    bool refills = false;
    std::vector<std::int64_t> starts;
    std::vector<std::int64_t> passed;
    std::optional<topic_fence> earlier_fence;  // On the target.

    // -1 where the hand-over does not say.
    [[nodiscard]] std::int64_t start_of(std::int32_t partition) const {
        return partition < std::ssize(starts) ? starts[partition] : -1;
    }
    [[nodiscard]] std::int64_t passed_of(std::int32_t partition) const {
        return partition < std::ssize(passed) ? passed[partition] : -1;
    }
};

// Of each partition. Beyond these, `ferry verify` takes the oldest range for a loss.
inline constexpr std::size_t left_ranges_max = 100;

// The state machine of a flow's failovers. It does no I/O, and is the same for all who have read as far.
class failover_state {
public:
    void apply(std::int64_t offset, const failover_event& event);

    [[nodiscard]] const std::map<std::int32_t, shared_operation>& operations() const { return operations_; }
    // These give null if there is none.
    [[nodiscard]] shared_operation find(std::int32_t number) const;
    [[nodiscard]] shared_operation find_request(std::string_view request_id) const;
    [[nodiscard]] shared_operation active() const;
    // Whether an operation of this kind could begin now.
    [[nodiscard]] bool admits(operation_kind kind) const;

    [[nodiscard]] const topic_standing& standing(const std::string& topic) const;
    [[nodiscard]] bool is_failed_over(const std::string& topic) const {
        return standing(topic).promoted_by != 0;
    }
    // Whether lanes must not write the topic's copy.
    [[nodiscard]] bool is_stopped(const std::string& topic) const;
    // Whether lanes are to append its stranded records.
    [[nodiscard]] bool is_rescued(const std::string& topic) const;
    // The topics that each operation has promoted and that are still failed over.
    [[nodiscard]] std::map<std::int32_t, std::vector<scoped_topic>> promotions() const;
    [[nodiscard]] bool has_promotions() const;
    // Whether the topics that the flow has yet to find are failed over too.
    [[nodiscard]] bool is_rest_failed_over() const { return rest_.promoted_by != 0; }
    [[nodiscard]] bool was_handed(std::int64_t key) const { return handed_.contains(key); }
    // Goes up whenever an operation is about to fence the lanes.
    [[nodiscard]] std::int32_t stops() const { return stops_; }

    [[nodiscard]] const std::map<std::string, topic_fence>& fences() const { return fences_; }
    [[nodiscard]] const topic_fence* fence_of(const std::string& topic) const;

    // Absent until the topic has been counted.
    [[nodiscard]] std::optional<std::int64_t> stranded_in(const std::string& topic) const;
    [[nodiscard]] const partition_rows& stranded() const { return stranded_; }
    [[nodiscard]] std::int64_t counted_as_of() const { return counted_as_of_; }
    [[nodiscard]] bool wants_recount() const { return recount_asked_at_ >= counted_as_of_; }
    [[nodiscard]] const partition_rows& passed_over() const { return passed_over_; }

    // Whether a rescue has left this record uncopied on purpose.
    [[nodiscard]] bool was_left(const kafka::topic_partition& source, std::int64_t offset) const;

private:
    // What was forced over again before a failback could hand it over.
    struct overtaken_scope {
        std::set<std::string> topics;
        bool is_whole = false;
    };

    void take(const operation_request& request);
    void take(const progress_note& note);
    void take(const claim_order& order);
    void take(const abandon_order& order);
    void take(const fence_note& note);
    void take(const recount_order& /*order*/) { recount_asked_at_ = offset_; }
    void take(const stranded_note& note);
    void take(const pass_over_order& order);
    void take(const opposite_note& written);

    [[nodiscard]] bool fits(const operation_request& request) const;
    operation& edit(std::int32_t number);
    topic_standing& edit(const std::string& topic);
    void finish_step(operation& changed, const step_record& step);
    void promote(const operation& by);
    void reinstate(const std::string& topic);
    [[nodiscard]] opposite_note without_overtaken(opposite_note note) const;
    void hand_over(const opposite_note& note);
    void take_back(const opposite_note& note);
    void forget_old_operations();

    std::int64_t offset_ = 0;  // Of the event that is being applied.
    std::map<std::int32_t, shared_operation> operations_;
    std::map<std::string, topic_standing> standings_;
    topic_standing rest_;
    std::set<std::int64_t> handed_;
    std::set<std::int64_t> released_;
    std::map<std::int64_t, overtaken_scope> overtaken_;  // By a failback's key.
    std::int32_t stops_ = 0;

    std::map<std::string, topic_fence> fences_;
    std::map<std::string, std::int64_t> counts_;
    partition_rows stranded_;
    partition_rows passed_over_;
    std::map<kafka::topic_partition, std::vector<std::pair<std::int64_t, std::int64_t>>> left_;
    std::int64_t counted_as_of_ = 0;
    std::int64_t recount_asked_at_ = -1;
};

}  // namespace ferry::checkpoint
