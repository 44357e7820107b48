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
    translator(kafka::cluster& source, kafka::cluster& target, const flow_settings& flow, std::int32_t lanes);

    // The target's view must have the journal.
    task<result<>> catch_up();

    // Null if no lane has the partition. Valid until the next catch_up.
    [[nodiscard]] const checkpoint::partition_record* record_of(const kafka::topic_partition& source) const;
    // Whether translating needs no search of a journal.
    [[nodiscard]] bool is_at_hand(const kafka::topic_partition& source, std::int64_t offset);

    // The partition must have a record, and the target's view its copy.
    task<result<translated>> to_target(kafka::topic_partition source, std::int64_t offset);
    task<result<translated>> to_source(kafka::topic_partition source, std::int64_t offset);

    // Whether a flow from the target writes, or once wrote, this source topic.
    [[nodiscard]] bool is_copied_back(const std::string& topic) const;
    // Whether the flow in the other direction committed this offset on the source.
    [[nodiscard]] bool was_synced_here(const std::string& group, const kafka::topic_partition& source,
                                       std::int64_t offset) const;

private:
    struct place {
        checkpoint::offset_map* map;
        checkpoint::slot slot;
        bool is_retired = false;
    };

    // A flow from the target to the source, with unchanged names.
    struct opposite_flow {
        opposite_flow(kafka::cluster& source, const inbound_flow& flow);

        kafka::uuid journal_id;
        std::shared_ptr<const checkpoint::control_state> control;
        std::deque<checkpoint::offset_map> lanes;
        checkpoint::group_log groups;
    };

    // How far the markers go that follow a copy's last record.
    struct passage {
        std::int64_t to = 0;
        bool is_blocked = false;
    };

    task<result<>> follow_own(duration patience);
    task<result<>> follow_opposites();
    static std::optional<place> find_in(std::deque<checkpoint::offset_map>& lanes,
                                        const kafka::topic_partition& name);
    std::optional<place> opposite_of(const checkpoint::partition_record& record);
    task<result<passage>> pass_markers(const checkpoint::partition_record& record);

    kafka::cluster& source_;
    kafka::cluster& target_;
    const flow_settings& flow_;
    std::deque<checkpoint::offset_map> lanes_;
    upstream upstream_;
    std::map<std::string, opposite_flow> opposites_;
    kafka::by_partition<passage> passages_;  // Until the next catch_up.
};

}  // namespace ferry::replicator
