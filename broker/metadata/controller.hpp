#pragma once

#include <functional>

#include "base/async/task.hpp"
#include "broker/log/refusal.hpp"
#include "broker/metadata/cluster_image.hpp"

namespace ferry::broker {

using replica_lists = std::vector<std::vector<std::int32_t>>;

struct new_topic {
    std::string name;
    std::int32_t partitions = -1;  // -1 for the broker's default, as with the replication factor.
    std::int16_t replication_factor = -1;
    replica_lists assignments;  // Instead of the two numbers.
    config_map configs;
    bool validate_only = false;
};

struct created_topic {
    kafka::uuid id;
    std::int32_t partitions = 0;
    std::int16_t replication_factor = 0;
};

struct topic_growth {
    std::string name;
    std::int32_t partitions = 0;               // In all.
    std::optional<replica_lists> assignments;  // Of the new ones.
    bool validate_only = false;
};

// The values are those on the wire.
enum class config_operation : std::int8_t { set, remove, append, subtract };

struct config_edit {
    std::string name;
    config_operation operation = config_operation::set;
    std::string value;
};

struct config_change {
    config_resource resource;
    std::vector<config_edit> edits;
    bool replace_all = false;  // Configs that are not named go back to their defaults.
    bool validate_only = false;
};

struct scram_change {
    std::string user;
    scram_mechanism mechanism = scram_mechanism::sha_256;
    std::optional<scram_credential> credential;  // Nothing deletes it.
};

struct quota_change {
    quota_entity entity;
    std::map<quota_kind, std::optional<double>> edits;  // Nothing lifts that quota.
    bool validate_only = false;
};

struct producer_id_block {
    std::int64_t first = 0;
    std::int64_t count = 0;
};

// What one step of the metadata log did to the image.
struct image_change {
    std::vector<topic_info> removed_topics;
    std::vector<std::string> changed_topics;  // New, grown, with other leaders or with other configs.
    bool broker_configs_changed = false;
};

// The one place where metadata changes. A call returns once its change is durable and in this node's image.
// The change goes on if the caller is cancelled.
class controller {
public:
    virtual ~controller() = default;

    [[nodiscard]] virtual const cluster_image& image() const = 0;

    // Watchers are called right after each change, in the order in which they were added. They must stay
    // valid for as long as the loop turns.
    virtual void watch(std::function<void(const image_change&)> watcher) = 0;

    virtual task<outcome<created_topic>> create_topic(new_topic topic) = 0;
    virtual task<outcome<>> delete_topic(kafka::uuid id) = 0;
    virtual task<outcome<>> grow_topic(topic_growth growth) = 0;
    virtual task<outcome<>> alter_configs(config_change change) = 0;
    // Each takes effect as a whole, and gives the ACLs that it did add or remove.
    virtual task<outcome<std::vector<acl>>> create_acls(std::vector<acl> rules) = 0;
    virtual task<outcome<std::vector<acl>>> delete_acls(std::vector<acl_filter> filters) = 0;
    virtual task<outcome<>> alter_scram_user(scram_change change) = 0;
    virtual task<outcome<>> alter_quotas(quota_change change) = 0;
    // Ids that no other call ever gets, also after a crash.
    virtual task<outcome<producer_id_block>> reserve_producer_ids() = 0;
};

}  // namespace ferry::broker
