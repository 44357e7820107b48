#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>

// What the control log, the journal's partition 0, says: the decisions that all of a flow's lanes and
// instances share.
namespace ferry::checkpoint {

struct first_topics {
    std::map<std::string, std::int32_t> partition_counts;
};

struct flow_layout {
    std::int32_t lanes = 0;
    std::string source_cluster_id;
};

// Without a topic, these are for the whole flow.
struct pause_order {
    std::optional<std::string> topic;
};

struct resume_order {
    std::optional<std::string> topic;
    std::string source_cluster_id;  // Accepted as the source from now on, unless it is empty.
};

using decision = std::variant<first_topics, flow_layout, pause_order, resume_order>;

class control_state {
public:
    void apply(std::int64_t offset, const decision& next);

    // 0 until the flow has first started.
    [[nodiscard]] std::int32_t lanes() const { return lanes_; }
    [[nodiscard]] const std::string& source_cluster_id() const { return source_cluster_id_; }
    // The offset after the last decision.
    [[nodiscard]] std::int64_t end() const { return end_; }

    // Whether the partition was there at the flow's first start, so that the start position applies to it.
    [[nodiscard]] bool existed_at_start(const std::string& topic, std::int32_t partition) const;
    [[nodiscard]] bool flow_paused() const { return flow_paused_; }
    [[nodiscard]] bool paused(const std::string& topic) const;
    [[nodiscard]] bool resumed_since(const std::string& topic, std::int64_t offset) const;

private:
    void take(const first_topics& topics);
    void take(const flow_layout& layout);
    void take(const pause_order& order);
    void take(const resume_order& order);

    std::int64_t end_ = 0;
    std::int32_t lanes_ = 0;
    std::string source_cluster_id_;
    std::map<std::string, std::int32_t> first_topics_;
    bool flow_paused_ = false;
    std::set<std::string> paused_topics_;
    std::int64_t flow_resumed_at_ = -1;
    std::map<std::string, std::int64_t> topic_resumed_at_;
};

}  // namespace ferry::checkpoint
