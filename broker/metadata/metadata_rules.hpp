#pragma once

#include "base/io/random.hpp"
#include "broker/metadata/configuration.hpp"
#include "broker/metadata/metadata_record.hpp"

// What a controller makes of each request: the records to append, or Kafka's refusal.
namespace ferry::broker {

inline constexpr std::int64_t producer_ids_per_block = 1000;
// Groups need not exist to have configs, so nothing else bounds them.
inline constexpr std::size_t configured_resources_max = 200'000;
inline constexpr std::size_t acls_max = 200'000;
inline constexpr std::size_t acls_in_request_max = 10'000;  // As in Kafka.
inline constexpr std::size_t scram_users_max = 100'000;
inline constexpr std::size_t quota_entities_max = 100'000;

outcome<> check_topic_name(std::string_view name);

// For a topic or a cluster.
kafka::uuid random_id(random_source& random);

// For any command. It calls one of those below.
outcome<metadata_step> plan(const cluster_image& image, const configuration& configs,
                            const metadata_command& command);

outcome<metadata_step> plan_creation(const cluster_image& image, const configuration& configs,
                                     const new_topic& topic, const kafka::uuid& id);
outcome<metadata_step> plan_growth(const cluster_image& image, const configuration& configs,
                                   const topic_growth& growth);
outcome<metadata_step> plan_deletion(const cluster_image& image, const configuration& configs,
                                     const kafka::uuid& id);
outcome<metadata_step> plan_config_change(const cluster_image& image, const configuration& configs,
                                          const config_change& change);

outcome<metadata_step> plan_acl_creation(const cluster_image& image, const std::vector<acl>& rules);
outcome<metadata_step> plan_acl_deletion(const cluster_image& image, const std::vector<acl_filter>& filters);
outcome<metadata_step> plan_scram_change(const cluster_image& image, const scram_change& change);
outcome<metadata_step> plan_quota_change(const cluster_image& image, const quota_change& change);

outcome<metadata_step> plan_election(const cluster_image& image, const configuration& configs,
                                     const leader_election& election);
outcome<metadata_step> plan_reassignment(const cluster_image& image, const configuration& configs,
                                         const reassignment& move);
outcome<metadata_step> plan_registration(const cluster_image& image, const configuration& configs,
                                         const broker_registration& registration);
metadata_step plan_fencing(const cluster_image& image, const configuration& configs,
                           const broker_fencing& fencing);
metadata_step plan_in_sync(const cluster_image& image, const configuration& configs,
                           const in_sync_proposals& proposals);
metadata_step plan_review(const cluster_image& image, const configuration& configs,
                          const partition_review& review);

// Distinct brokers that are registered, at least one.
outcome<> check_replicas(const cluster_image& image, const node_list& replicas);

// For the whole set that a topic would have.
outcome<> check_topic_configs(const config_map& values);

}  // namespace ferry::broker
