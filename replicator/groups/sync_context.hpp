#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "replicator/config/names.hpp"
#include "replicator/groups/output_gate.hpp"
#include "replicator/groups/sync_rules.hpp"
#include "replicator/groups/translator.hpp"
#include "replicator/lane/lane_plan.hpp"
#include "replicator/mirror_maker/checkpoint_writer.hpp"
#include "replicator/selection/topic_selector.hpp"

namespace ferry::replicator {

// What is known of a group besides its offsets.
struct group_memory {
    group_status status;
    std::optional<instant> current_as_of;
    instant read_back_at;
    instant refresh_at;
    bool owes_commit = false;
    bool is_listed = false;  // It has something to do with this flow.
};

// What lasts from one round of group sync to the next.
struct sync_context {
    sync_context(environment& environment, flow_settings settings,
                 std::shared_ptr<const lane_plan> first_plan)
        : env{environment},
          flow{std::move(settings)},
          plan{std::move(first_plan)},
          topics{flow},
          selector{flow},
          source{env, flow.source},
          target{env, flow.target},
          offsets{source, target, flow, plan->control->lanes()},
          log{target, flow.journal_topic} {}

    [[nodiscard]] bool copies(const std::string& topic) const {
        return plan->topics.contains(topic) ||
               (!plan->left_out.contains(topic) && !plan->control->held_back(topic) &&
                topics.select(topic).selected);
    }

    // With prefixed names, applications on the source also read the opposite flow's copies of the topics that
    // they will write on the target. Their offsets in those move too.
    [[nodiscard]] bool syncs(const std::string& topic) const {
        const std::optional<std::string> original = original_of_returning(flow, topic);
        return copies(topic) || (plan->has_opposite && original && copies(*original) &&
                                 plan->control->origin_of(*original) == nullptr);
    }

    [[nodiscard]] kafka::topic_partition target_of(const kafka::topic_partition& which) const {
        if (const checkpoint::partition_record* record = offsets.record_of(which)) {
            return record->target();
        }
        return {original_of_returning(flow, which.topic).value_or(topics.target_name(which.topic)),
                which.partition};
    }

    // Whether the record is of the topics that the views show. An offset in a re-created topic must never
    // meet the old one's map.
    [[nodiscard]] bool is_current(const checkpoint::partition_record& record) const {
        const kafka::topic_view* original = source.view().topic(record.source.topic);
        const kafka::topic_view* copy = target.view().topic(record.target_topic);
        return original != nullptr && copy != nullptr && original->id == record.source_topic_id &&
               copy->id == record.target_topic_id &&
               source.view().cluster_id.value_or("") == record.source_cluster_id;
    }

    environment& env;
    const flow_settings flow;
    std::shared_ptr<const lane_plan> plan;
    topic_selector topics;
    group_selector selector;
    kafka::cluster source;
    kafka::cluster target;
    translator offsets;
    checkpoint::group_log log;
    checkpoint_writer checkpoints{target, flow};
    output_gate gate;
    std::map<std::string, group_memory> groups;
    std::set<std::string> notices;
};

}  // namespace ferry::replicator
