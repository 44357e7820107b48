#include "broker/metadata/metadata_rules.hpp"

namespace ferry::broker {
namespace {

struct command_planner {
    using planned = outcome<metadata_step>;

    const cluster_image& image;
    const configuration& configs;

    planned operator()(const topic_creation& it) const {
        return plan_creation(image, configs, it.topic, it.id);
    }
    planned operator()(const topic_deletion& it) const { return plan_deletion(image, configs, it.id); }
    planned operator()(const topic_growth& it) const { return plan_growth(image, configs, it); }
    planned operator()(const config_change& it) const { return plan_config_change(image, configs, it); }
    planned operator()(const acl_creation& it) const { return plan_acl_creation(image, it.rules); }
    planned operator()(const acl_deletion& it) const { return plan_acl_deletion(image, it.filters); }
    planned operator()(const scram_change& it) const { return plan_scram_change(image, it); }
    planned operator()(const quota_change& it) const { return plan_quota_change(image, it); }
    planned operator()(const leader_election& it) const { return plan_election(image, configs, it); }
    planned operator()(const reassignment& it) const { return plan_reassignment(image, configs, it); }
    planned operator()(const broker_registration& it) const { return plan_registration(image, configs, it); }
    planned operator()(const broker_fencing& it) const { return plan_fencing(image, configs, it); }
    planned operator()(const in_sync_proposals& it) const { return plan_in_sync(image, configs, it); }
    planned operator()(const partition_review& it) const { return plan_review(image, configs, it); }

    planned operator()(const producer_id_reservation& /*it*/) const {
        return metadata_step{producer_ids_reserved{image.next_producer_id + producer_ids_per_block}};
    }

    planned operator()(const roll_call& it) const {
        return metadata_step{cluster_founded{image.cluster_id.empty() ? it.cluster_id : image.cluster_id}};
    }
};

}  // namespace

outcome<metadata_step> plan(const cluster_image& image, const configuration& configs,
                            const metadata_command& command) {
    return std::visit(command_planner{image, configs}, command);
}

}  // namespace ferry::broker
