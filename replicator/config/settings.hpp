#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/bytes.hpp"
#include "base/io/address.hpp"
#include "base/time.hpp"
#include "kafka/client/settings.hpp"
#include "replicator/config/access_settings.hpp"
#include "replicator/config/transform_settings.hpp"

// The replicator's settings, with their defaults. docs/configuration.md describes each.
namespace ferry::replicator {

enum class topic_naming : std::uint8_t { prefix, same };
enum class delivery_mode : std::uint8_t { exactly_once, at_least_once };
enum class gap_policy : std::uint8_t { carry_on, halt };

// How a failover stops writes on the source. `automatic` takes an ACL where one can do it.
enum class fence_choice : std::uint8_t { automatic, acl, size };

// As they are written in the configuration.
std::string_view name_of(topic_naming naming);
std::string_view name_of(delivery_mode delivery);
std::string_view name_of(gap_policy on_gap);
std::string_view name_of(fence_choice fence);

struct start_earliest {
    friend bool operator==(const start_earliest&, const start_earliest&) = default;
};
struct start_latest {
    friend bool operator==(const start_latest&, const start_latest&) = default;
};

struct start_at_time {
    wall_time time;

    friend bool operator==(const start_at_time&, const start_at_time&) = default;
};

struct start_at_group {
    std::string group;

    friend bool operator==(const start_at_group&, const start_at_group&) = default;
};

struct start_after_mirror_maker {
    friend bool operator==(const start_after_mirror_maker&, const start_after_mirror_maker&) = default;
};

// Where the topics that exist at a flow's first start begin. Later topics begin at their earliest offset,
// except after MirrorMaker 2, which can give up a topic at any time.
using start_position =
    std::variant<start_earliest, start_latest, start_at_time, start_at_group, start_after_mirror_maker>;

// Where MirrorMaker 2 keeps its state on the target, and which of its topics ferry keeps filled.
struct mirror_maker_settings {
    std::string source_alias;  // As its keys have them.
    std::string target_alias;
    std::string connector;
    std::string worker_group;
    std::string offsets_topic;
    std::string config_topic;

    bool heartbeats = false;
    bool heartbeats_on_source = false;  // As its worker for the other direction writes them.
    bool copy_heartbeats = false;       // Whatever `topics` and `exclude_topics` say.
    duration heartbeat_interval = 1s;
    bool checkpoints = false;
    std::string checkpoints_topic;
    duration checkpoint_interval = 5s;

    [[nodiscard]] bool has_heartbeats() const {
        return heartbeats || heartbeats_on_source || copy_heartbeats;
    }

    friend bool operator==(const mirror_maker_settings&, const mirror_maker_settings&) = default;
};

inline constexpr std::string_view journal_topic_prefix = "__ferry.";

// The internal topics of Kafka, Connect, MirrorMaker and ferry.
std::vector<std::string> default_excluded_topics();

struct rename_rule {
    std::string from;  // A pattern.
    std::string to;    // With \1 for its first group, and so on.

    friend bool operator==(const rename_rule&, const rename_rule&) = default;
};

// A configured flow from this flow's target to its source.
struct opposite_flow {
    std::string name;
    std::string journal_topic;
    std::vector<std::string> topics;
    std::vector<std::string> exclude_topics;
    topic_naming naming = topic_naming::prefix;
    bool takes_over = false;

    friend bool operator==(const opposite_flow&, const opposite_flow&) = default;
};

class route_table;

// Compared by content.
struct shared_routes {
    std::shared_ptr<const route_table> table;

    friend bool operator==(const shared_routes& left, const shared_routes& right);
};

// All that one flow needs to know. Patterns are RE2, match a whole name, and were checked by the loader.
struct flow_settings {
    std::string name;
    kafka::cluster_settings source;
    kafka::cluster_settings target;

    std::vector<std::string> topics{".*"};
    std::vector<std::string> exclude_topics = default_excluded_topics();
    topic_naming naming = topic_naming::prefix;
    std::string separator = ".";       // Between an alias and a name.
    std::vector<rename_rule> renames;  // The first that matches applies, before the prefix.
    shared_routes routes;              // Set by the loader, if other flows bring topics to the source.
    bool every_route = false;          // It also carries what reaches the target by a shorter route.

    bool sync_groups = true;
    bool commit_groups = true;  // Otherwise the translated offsets wait in the journal for a move.
    std::vector<std::string> groups{".*"};
    std::vector<std::string> exclude_groups{"__.*", "console-consumer-.*"};
    std::vector<std::string> writing_groups;  // Their offsets wait for the application's output to be copied.
    duration group_refresh_interval = 5min;   // Unchanged offsets are committed again, so that they stay.

    bool sync_acls = false;
    std::vector<std::string> exclude_principals;  // Their ACLs are not synced.

    start_position start;
    mirror_maker_settings mirror_maker;
    delivery_mode delivery = delivery_mode::exactly_once;
    gap_policy on_gap = gap_policy::carry_on;

    std::int32_t lanes = 2;
    std::string journal_topic;  // The loader's default is journal_topic_prefix and the flow's name.
    std::vector<std::string> source_journals;  // Those that other flows keep on this flow's source.
    std::size_t memory_bytes = 64 * mib;       // For records on their way, over all lanes.
    std::size_t fetch_connections = 128;       // The most for a backlog, from each lane to each broker.
    duration commit_interval = 100ms;
    std::optional<std::size_t> bandwidth;      // Bytes a second from the source, over all lanes.
    std::vector<std::string> priority_topics;  // Fetched ahead of the others.

    std::optional<std::int16_t> replication_factor;     // Absent: the target's default.
    std::map<std::string, std::string> target_configs;  // Lasting overrides on the copies.
    std::vector<std::string> exclude_configs;           // Patterns for topic configs that are never copied.
    bool sync_configs = true;     // Otherwise a copy gets the source's only when it is created.
    bool source_defaults = true;  // For retention and compaction, where a topic sets none.
    bool follow_deleted_records = false;
    bool follow_deleted_topics = false;

    std::vector<transform_settings> transforms;  // In the order in which they apply.
    dead_letter_settings dead_letters;
    std::optional<schema_settings> schemas;

    fence_choice fence = fence_choice::automatic;
    duration fence_hold = 120s;  // Before a size fence is lifted. Java's producers retry for this long.
    std::vector<opposite_flow> opposites;  // Set by the loader.
    bool is_derived = false;  // It is in no file: a failover started it, as `opposites[0]`'s reverse.

    // What stands before the name of each copy.
    [[nodiscard]] std::string prefix() const {
        return naming == topic_naming::prefix ? source.alias + separator : "";
    }
    [[nodiscard]] bool takes_over() const { return std::holds_alternative<start_after_mirror_maker>(start); }

    friend bool operator==(const flow_settings&, const flow_settings&) = default;
};

struct replicator_settings {
    std::vector<flow_settings> flows;
    address control_listen{"127.0.0.1", 7090};
    address http_listen{"127.0.0.1", 7091};
    access_settings control_access;
    access_settings http_access;
    std::vector<std::string> notices;  // What the file says that has no effect, each with its place.
};

}  // namespace ferry::replicator
