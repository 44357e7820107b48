#pragma once

#include <deque>
#include <optional>

#include "checkpoint/control_state.hpp"
#include "checkpoint/group_log.hpp"
#include "checkpoint/offset_map.hpp"
#include "replicator/origins/upstream.hpp"

namespace ferry::replicator {

struct translated {
    std::int64_t offset = 0;
    bool ahead = false;        // Some of the records that the reader has read are not copied yet.
    bool provisional = false;  // It will improve as copying goes on.
    bool expired = false;      // The target has dropped the first unread record.
    std::int64_t reread_at_most = 0;
    bool is_inherited = false;  // MirrorMaker 2 copied the first unread record, so the offset map lacks it.
};

// Where a reader must go on in a partition that holds records of both clusters. `onward` comes from the flow
// that leaves the reader's cluster, and `backward` from the flow into it. It never skips, so where the two
// origins interleave differently it re-reads.
translated combine_origins(const checkpoint::counterpart& onward, const checkpoint::counterpart& backward,
                           bool onward_is_complete);

// Translates offsets in any of a flow's partitions, in both directions. It only reads journals, so any
// instance can use one. Run one of its tasks at a time.
class translator {
public:
    struct place {
        checkpoint::offset_map* map;
        checkpoint::slot slot;
        bool is_retired = false;
        bool is_drained = false;  // It is failed over, and the latest count found nothing stranded.

        [[nodiscard]] const checkpoint::partition_record& record() const {
            return map->state().partitions()[slot];
        }
    };

    translator(kafka::cluster& source, kafka::cluster& target, const flow_settings& flow, std::int32_t lanes);

    // The target's view must have the journal.
    // `has_opposite` adds, with prefixed names, the copies that come back from the target.
    task<result<>> catch_up(bool has_opposite = false);
    // Only this flow's own journal, which needs no source. With `patience` it waits for a commit under way.
    task<result<>> follow_lanes(duration patience = {});
    void know_lanes(std::int32_t count);

    // Null if no lane has the partition. Valid until the next catch_up.
    [[nodiscard]] const checkpoint::partition_record* record_of(const kafka::topic_partition& source) const;
    // Those of the flow's own partitions.
    [[nodiscard]] std::vector<const checkpoint::partition_record*> records() const;
    std::optional<place> place_of(const kafka::topic_partition& source) { return find_in(lanes_, source); }
    // Whether translating needs no search of a journal.
    [[nodiscard]] bool is_at_hand(const kafka::topic_partition& source, std::int64_t offset);

    // The partition must have a record, and the target's view its copy.
    task<result<translated>> to_target(kafka::topic_partition source, std::int64_t offset);
    task<result<translated>> to_source(kafka::topic_partition source, std::int64_t offset);

    // Whether a flow from the target writes, or once wrote, this source topic.
    [[nodiscard]] bool is_copied_back(const std::string& topic) const;
    // Whether the flow in the other direction committed this offset on the source. Once that flow has stopped
    // and the group `has_committed_since`, the same value is the group's own.
    [[nodiscard]] bool was_synced_here(const std::string& group, const kafka::topic_partition& source,
                                       std::int64_t offset, bool has_committed_since) const;

private:
    // The opposite flow's copy of one of the target's partitions, under a prefix. It is described as if this
    // flow had copied it to the target, so that its readers' offsets move like any others.
    struct returning_partition {
        checkpoint::partition_record inverse;
        place original;
    };

    // A flow from the target to the source.
    struct opposite_flow {
        opposite_flow(kafka::cluster& source, const inbound_flow& flow);

        kafka::uuid journal_id;
        std::shared_ptr<const checkpoint::control_state> control;
        std::deque<checkpoint::offset_map> lanes;
        checkpoint::group_log groups;
    };

    // How far the markers go that follow a copy's last record.
    struct passage {
        std::int64_t from = 0;
        std::int64_t to = 0;
        bool is_blocked = false;
    };

    // `record` is the flow's own, or an opposite flow's.
    task<result<translated>> among_inherited(const checkpoint::partition_record& record, bool is_own,
                                             checkpoint::side given, std::int64_t offset);
    task<result<>> follow_opposites();
    void find_returning();
    static std::optional<place> find_in(std::deque<checkpoint::offset_map>& lanes,
                                        const kafka::topic_partition& name);
    std::optional<place> opposite_of(const checkpoint::partition_record& record);
    // Whether the opposite flow, which stands at `from`, will copy nothing more that a reader must wait for.
    task<result<bool>> is_closed(place opposite, place own, std::int64_t from);
    task<result<bool>> may_hold_foreign_records(place own, std::int64_t from, std::int64_t end);
    task<result<passage>> pass_markers(const checkpoint::partition_record& record, std::int64_t from);

    kafka::cluster& source_;
    kafka::cluster& target_;
    const flow_settings& flow_;
    std::deque<checkpoint::offset_map> lanes_;
    upstream upstream_;
    std::map<std::string, opposite_flow> opposites_;
    kafka::by_partition<returning_partition> returning_;
    kafka::by_partition<passage> passages_;  // Until the next catch_up.
    std::map<std::pair<kafka::uuid, std::int32_t>, std::int64_t> only_copies_until_;  // By the copy.
};

}  // namespace ferry::replicator
