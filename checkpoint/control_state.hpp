#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>

#include "checkpoint/acl_ledger.hpp"
#include "checkpoint/failover/failover_state.hpp"
#include "checkpoint/lane_layout.hpp"
#include "kafka/wire/uuid.hpp"

// What the control log, the journal's partition 0, says: the decisions that all of a flow's lanes and
// instances share.
namespace ferry::checkpoint {

struct first_topics {
    std::map<std::string, std::int32_t> partition_counts;
};

struct flow_layout {
    std::int32_t lanes = 0;
    std::string source_cluster_id;
    bool is_derived = false;
};

struct lanes_raised {
    std::int32_t lanes = 0;
};

// Without a topic, these are for the whole flow.
struct pause_order {
    std::optional<std::string> topic;
};

struct resume_order {
    std::optional<std::string> topic;
    std::string source_cluster_id;  // Accepted as the source from now on, unless it is empty.
};

// Where a copy's records come from. Flows out of the target read this, to send nothing back.
struct copy_origin {
    bool keeps_name = false;         // Applications may then write to it too.
    std::set<std::string> clusters;  // The ids of all that its records have passed through.
    std::string source_topic;
    bool takes_over = false;     // MirrorMaker 2 may have written it before. The lanes' journals say how far.
    bool is_heartbeats = false;  // No application writes it, so no failover moves it.

    friend bool operator==(const copy_origin&, const copy_origin&) = default;
};

struct copies_note {
    std::map<std::string, copy_origin> by_target_topic;
};

struct producer_note {
    std::int64_t id = -1;
};

struct reseed_order {
    std::string topic;
    kafka::uuid target_topic_id;  // Of the copy that is deleted on purpose.
};

struct retire_order {
    std::optional<std::string> topic;
};

using decision = std::variant<failover_event, first_topics, flow_layout, lanes_raised, pause_order,
                              resume_order, copies_note, producer_note, reseed_order, retire_order, acl_note>;

class control_state {
public:
    void apply(std::int64_t offset, const decision& next);

    // 0 until the flow has first started.
    [[nodiscard]] std::int32_t lanes() const { return layout_.lanes(); }
    [[nodiscard]] const lane_layout& layout() const { return layout_; }
    [[nodiscard]] const std::string& source_cluster_id() const { return source_cluster_id_; }
    // The offset after the last decision.
    [[nodiscard]] std::int64_t end() const { return end_; }

    // Whether the partition was there at the flow's first start, so that the start position applies to it.
    [[nodiscard]] bool existed_at_start(const std::string& topic, std::int32_t partition) const;
    [[nodiscard]] bool flow_paused() const { return flow_paused_; }
    [[nodiscard]] bool paused(const std::string& topic) const;
    [[nodiscard]] bool resumed_since(const std::string& topic, std::int64_t offset) const;

    [[nodiscard]] bool flow_retired() const { return flow_retired_; }
    [[nodiscard]] const std::set<std::string>& retired_topics() const { return retired_topics_; }
    [[nodiscard]] bool reseeded(const std::string& topic, const kafka::uuid& old_target_topic_id) const;

    // By the target's names.
    [[nodiscard]] const std::map<std::string, copy_origin>& copies() const { return copies_; }
    // Null unless the flow writes that topic.
    [[nodiscard]] const copy_origin* origin_of(const std::string& target_topic) const;
    // All that the flow's lanes have ever written with.
    [[nodiscard]] const std::set<std::int64_t>& producer_ids() const { return producer_ids_; }

    [[nodiscard]] const acl_ledger& acls() const { return acls_; }

    [[nodiscard]] bool is_derived() const { return is_derived_; }
    [[nodiscard]] const failover_state& failover() const { return failover_; }
    // Why a failover keeps the flow from copying this source topic now, if one does.
    [[nodiscard]] std::optional<std::string_view> held_back(const std::string& topic) const;
    // Whether that is so for every topic, since each has been promoted.
    [[nodiscard]] bool is_failed_over() const;

private:
    void take(const failover_event& event) { failover_.apply(end_, event); }
    void take(const first_topics& topics);
    void take(const flow_layout& layout);
    void take(const lanes_raised& raise);
    void take(const pause_order& order);
    void take(const resume_order& order);
    void take(const acl_note& note) { acls_.apply(note); }
    void take(const copies_note& note);
    void take(const producer_note& note) { producer_ids_.insert(note.id); }
    void take(const reseed_order& order) { reseeded_[order.topic] = order.target_topic_id; }
    void take(const retire_order& order);

    std::int64_t end_ = 0;
    failover_state failover_;
    bool is_derived_ = false;
    lane_layout layout_;
    std::string source_cluster_id_;
    std::map<std::string, std::int32_t> first_topics_;
    bool flow_paused_ = false;
    std::set<std::string> paused_topics_;
    std::int64_t flow_resumed_at_ = -1;
    std::map<std::string, std::int64_t> topic_resumed_at_;
    std::map<std::string, copy_origin> copies_;
    acl_ledger acls_;
    std::set<std::int64_t> producer_ids_;
    std::map<std::string, kafka::uuid> reseeded_;
    bool flow_retired_ = false;
    std::set<std::string> retired_topics_;
};

}  // namespace ferry::checkpoint
