#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "checkpoint/incident.hpp"
#include "checkpoint/offsets.hpp"
#include "kafka/client/cluster_view.hpp"

// What one lane's journal says, and the entries that change it.
namespace ferry::checkpoint {

// Enough to find a fork behind this many unclean elections in a row. Older ones are dropped.
inline constexpr std::size_t source_epochs_max = 8;
// Older incidents stay in the partitions' counts, and in the journal until it is trimmed.
inline constexpr std::size_t incidents_kept_max = 100;

// A halt that lasts until an operator resumes the partition.
struct hold {
    cause why{};
    std::string explanation;
    wall_time since;
    std::int64_t control_end = 0;  // Only a resume from this offset of the control log on releases it.

    friend bool operator==(const hold&, const hold&) = default;
};

// Beyond this many, offsets from before the oldest can no longer be translated exactly.
inline constexpr std::size_t rewinds_max = 256;

// Copying went back to these offsets, because a log was cut. Earlier runs from there on are void.
struct rewind {
    std::int32_t number = 0;
    source_offset source;
    target_offset target;

    friend bool operator==(const rewind&, const rewind&) = default;
};

// Where the flow began, in a copy that already held records. What lies before is not the flow's to map or
// delete.
struct takeover {
    source_offset source;
    target_offset target;
    bool from_mirror_maker = false;   // So the earlier records are unchanged copies too.
    bool had_saved_position = false;  // Equal records alone do not show which side is the copy.

    friend bool operator==(const takeover&, const takeover&) = default;
};

// A stretch of a partition's life in which both of its offsets only rise.
struct stage {
    std::int32_t history = 0;
    std::int32_t rewind = 0;

    friend auto operator<=>(const stage&, const stage&) = default;
};

// How far one partition was copied at a point of the journal.
struct copy_mark {
    stage in;
    source_offset source_end;
    target_offset target_end;

    friend bool operator==(const copy_mark&, const copy_mark&) = default;
};

// The lane that had a partition before. Its journal keeps the runs up to the mark.
struct inheritance {
    std::int32_t lane = 0;
    copy_mark up_to;

    friend bool operator==(const inheritance&, const inheritance&) = default;
};

// How far one partition is copied. The offsets mean something only together with the ids.
struct partition_record {
    kafka::topic_partition source;
    std::string source_cluster_id;
    kafka::uuid source_topic_id;
    std::string target_topic;
    kafka::uuid target_topic_id;
    std::int32_t history = 0;  // Goes up when either topic is replaced. Runs of an earlier one are void.

    source_offset position;  // The next to copy.
    std::vector<epoch_start> source_epochs;
    std::vector<rewind> rewinds;  // Those that no later one went behind.
    source_offset source_end;     // Both lie after the last copied record, or are 0.
    target_offset target_end;
    std::int32_t target_epoch = -1;  // The target's leader epoch when that was last checked.
    std::optional<wall_time> caught_up;

    std::optional<takeover> taken_over;
    bool source_deleted = false;
    std::optional<hold> held;
    std::int64_t lost_records = 0;
    std::map<cause, std::int64_t> incident_counts;

    // A partition's present record is the one in the highest lane that has any. That is a released one until
    // the next lane has adopted it.
    bool released = false;
    std::optional<inheritance> inherited;

    [[nodiscard]] kafka::topic_partition target() const { return {target_topic, source.partition}; }
    [[nodiscard]] stage present_stage() const {
        return {history, rewinds.empty() ? 0 : rewinds.back().number};
    }
    // Whether a reader there has yet to read records that MirrorMaker 2 copied.
    [[nodiscard]] bool is_before_takeover(side given, std::int64_t offset) const {
        return taken_over && taken_over->from_mirror_maker && taken_over->source.value > 0 &&
               offset < (given == side::source ? taken_over->source.value : taken_over->target.value);
    }
    [[nodiscard]] copy_mark mark() const { return {present_stage(), source_end, target_end}; }
    // The record with which another lane adopts the partition from this one.
    [[nodiscard]] partition_record inherited_from(std::int32_t lane) const;
    // Goes back to these offsets.
    void rewind_to(source_offset on_source, target_offset on_target);

    friend bool operator==(const partition_record&, const partition_record&) = default;
};

// A partition's number in its lane's journal, in the order of adoption.
using slot = std::uint32_t;

struct partition_progress {
    source_offset position;
    std::vector<copied_run> runs;
    std::vector<epoch_start> source_epochs;

    friend bool operator==(const partition_progress&, const partition_progress&) = default;
};

// One time for most partitions, so that an idle lane's notes stay small however many it has.
struct caught_up_note {
    wall_time time;
    std::map<slot, std::optional<wall_time>> exceptions;  // Each is earlier, or not known.

    friend bool operator==(const caught_up_note&, const caught_up_note&) = default;
};

// Where one commit's dead letters begin in their topic.
struct letters_place {
    std::int32_t partition = 0;
    target_offset first;

    friend bool operator==(const letters_place&, const letters_place&) = default;
};

// Its fields apply in this order.
struct journal_entry {
    std::vector<std::int64_t> new_producer_ids;
    std::map<slot, partition_progress> progress;
    std::optional<caught_up_note> caught_up;
    std::vector<partition_record> partitions;  // Each replaces the one of its name, or takes the next slot.
    std::vector<incident> incidents;
    std::int32_t lane_count = 0;  // 0 leaves it as it is.
    std::optional<letters_place> letters;

    friend bool operator==(const journal_entry&, const journal_entry&) = default;
};

class lane_state {
public:
    lane_state() = default;
    lane_state(std::set<std::int64_t> producer_ids, std::vector<partition_record> partitions,
               std::deque<incident> incidents, std::int32_t lane_count = 0,
               std::optional<letters_place> last_letters = {});

    void apply(const journal_entry& entry);

    [[nodiscard]] const std::set<std::int64_t>& producer_ids() const { return producer_ids_; }
    [[nodiscard]] const std::vector<partition_record>& partitions() const { return partitions_; }
    [[nodiscard]] const std::deque<incident>& incidents() const { return incidents_; }
    // The raise that it has followed last, by releasing or adopting partitions. 0 if there was none.
    [[nodiscard]] std::int32_t lane_count() const { return lane_count_; }
    [[nodiscard]] const std::optional<letters_place>& last_letters() const { return last_letters_; }
    [[nodiscard]] std::optional<slot> slot_of(const kafka::topic_partition& source) const;
    // Valid until the next entry is applied.
    [[nodiscard]] const partition_record* find(const kafka::topic_partition& source) const;

    friend bool operator==(const lane_state&, const lane_state&) = default;

private:
    void put(const partition_record& record);
    void count(const incident& event);

    std::set<std::int64_t> producer_ids_;
    std::vector<partition_record> partitions_;
    std::map<kafka::topic_partition, slot> slots_;
    std::deque<incident> incidents_;
    std::int32_t lane_count_ = 0;
    std::optional<letters_place> last_letters_;
};

}  // namespace ferry::checkpoint
