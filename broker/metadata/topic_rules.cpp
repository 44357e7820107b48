#include <algorithm>
#include <cctype>

#include "broker/metadata/metadata_rules.hpp"
#include "broker/metadata/partition_editor.hpp"
#include "broker/metadata/placement.hpp"

namespace ferry::broker {
namespace {

// Beyond max.partitions, so that groups and transactions work when applications have used up the limit.
constexpr std::int64_t internal_partitions_allowance = 1000;

// Kafka's metric names make no difference between a period and an underscore, so its topics must not either.
outcome<> check_no_collision(const cluster_image& image, const std::string& name) {
    const std::size_t first_mark = name.find_first_of("._");
    if (first_mark == std::string::npos) {
        return {};
    }
    const auto alike = [](char left, char right) {
        return (left == '.' ? '_' : left) == (right == '.' ? '_' : right);
    };
    const std::string_view prefix = std::string_view{name}.substr(0, first_mark);
    for (auto each = image.topics.lower_bound(prefix);
         each != image.topics.end() && each->first.starts_with(prefix); ++each) {
        if (std::ranges::equal(each->first, name, alike)) {
            return refuse(error_code::invalid_topic_exception, "Topic '{}' collides with existing topic: {}",
                          name, each->first);
        }
    }
    return {};
}

outcome<> check_room_for(const cluster_image& image, const configuration& configs, std::int64_t partitions) {
    const std::int64_t limit = configs.number("max.partitions");
    if (std::cmp_greater(image.partition_count + partitions, limit)) {
        return refuse(
            error_code::policy_violation,
            "{} more partitions beside the {} there are would pass the limit of {}. Delete topics, or "
            "raise max.partitions.",
            partitions, image.partition_count, limit);
    }
    return {};
}

outcome<replica_lists> check_assignments(const cluster_image& image, const replica_lists& assignments,
                                         std::size_t replication_factor) {
    for (const auto& replicas : assignments) {
        TRY(check_replicas(image, replicas));
        if (replicas.size() != replication_factor) {
            return refuse(error_code::invalid_replica_assignment,
                          "Every partition needs the same number of replicas.");
        }
    }
    return assignments;
}

// A partition begins with all replicas in sync. This corrects that for fenced brokers, and sets its minimum.
void add_partitions(const cluster_image& image, const partitions_added& added, std::int32_t first_index,
                    replication_policy policy, metadata_step& step) {
    step.emplace_back(added);
    const node_list live = live_brokers(image);
    for (std::int32_t index = first_index; const node_list& replicas : added.replicas) {
        const partition_info fresh{replicas, replicas, replicas.front()};
        partition_editor{fresh, policy, live}.finish(added.topic, index++, step);
    }
}

outcome<replica_lists> replicas_of_new_topic(const cluster_image& image, const configuration& configs,
                                             const new_topic& topic) {
    if (!topic.assignments.empty()) {
        if (topic.partitions != -1 || topic.replication_factor != -1) {
            return refuse(error_code::invalid_request,
                          "With an assignment, the partition count and the replication factor must be -1.");
        }
        TRY(check_room_for(image, configs, std::ssize(topic.assignments)));
        return check_assignments(image, topic.assignments, topic.assignments.front().size());
    }
    if (topic.replication_factor == 0 || topic.replication_factor < -1) {
        return refuse(error_code::invalid_replication_factor,
                      "The replication factor must be larger than 0, or -1 for the default.");
    }
    if (topic.partitions == 0 || topic.partitions < -1) {
        return refuse(error_code::invalid_partitions,
                      "The number of partitions must be larger than 0, or -1 for the default.");
    }
    const std::int64_t partitions =
        topic.partitions > 0 ? topic.partitions : configs.number("num.partitions");
    if (!is_internal_topic(topic.name) || partitions > internal_partitions_allowance) {
        TRY(check_room_for(image, configs, partitions));
    }
    return place_replicas(image, partitions,
                          topic.replication_factor > 0 ? topic.replication_factor
                                                       : configs.number("default.replication.factor"));
}

}  // namespace

outcome<> check_topic_name(std::string_view name) {
    const auto is_legal = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-';
    };
    if (name.empty() || name == "." || name == ".." || name.size() > topic_name_bytes_max ||
        !std::ranges::all_of(name, is_legal)) {
        return refuse(
            error_code::invalid_topic_exception,
            "Topic name is invalid: it needs 1 to {} of the ASCII letters, digits, '.', '_' and '-', and "
            "cannot be '.' or '..'.",
            topic_name_bytes_max);
    }
    return {};
}

kafka::uuid random_id(random_source& random) {
    // A command line would take an id that starts with a dash for an option.
    kafka::uuid id;
    while (!id.known() || id.text().starts_with('-')) {
        random.fill(id.bytes);
    }
    return id;
}

outcome<metadata_step> plan_creation(const cluster_image& image, const configuration& configs,
                                     const new_topic& topic, const kafka::uuid& id) {
    TRY(check_topic_name(topic.name));
    if (topic.name == "__cluster_metadata") {
        return refuse(error_code::invalid_request, "Creation of internal topic {} is prohibited.",
                      topic.name);
    }
    if (image.find_topic(topic.name) != nullptr) {
        return refuse(error_code::topic_already_exists, "Topic '{}' already exists.", topic.name);
    }
    TRY(check_no_collision(image, topic.name));
    TRY(check_topic_configs(topic.configs));
    TRY_ASSIGN(replica_lists replicas, replicas_of_new_topic(image, configs, topic));
    metadata_step step{topic_added{topic.name, id}};
    add_partitions(image, {topic.name, std::move(replicas)}, 0,
                   replication_policy::of(configs, topic.configs), step);
    step.emplace_back(configs_replaced{{resource_kind::topic, topic.name}, topic.configs});
    return step;
}

outcome<metadata_step> plan_growth(const cluster_image& image, const configuration& configs,
                                   const topic_growth& growth) {
    const topic_info* topic = image.find_topic(growth.name);
    if (topic == nullptr) {
        return refuse(error_code::unknown_topic_or_partition);
    }
    const std::int64_t added = growth.partitions - std::ssize(topic->partitions);
    if (added <= 0) {
        return refuse(error_code::invalid_partitions,
                      "Topic {} already has {} partition(s), so {} is no increase.", topic->name,
                      topic->partitions.size(), growth.partitions);
    }
    if (is_internal_topic(topic->name)) {
        return refuse(
            error_code::invalid_request,
            "{} cannot grow: groups and transactions would lose the partitions that hold their state.",
            topic->name);
    }
    if (growth.assignments && std::ssize(*growth.assignments) != added) {
        return refuse(error_code::invalid_replica_assignment,
                      "{} partition(s) are added, but {} are assigned.", added, growth.assignments->size());
    }
    TRY(check_room_for(image, configs, added));
    const partition_info& like = topic->partitions.front();
    const auto factor = std::ssize(like.replicas) - std::ssize(like.removing);
    TRY_ASSIGN(replica_lists replicas, growth.assignments
                                           ? check_assignments(image, *growth.assignments, factor)
                                           : place_replicas(image, added, factor));
    metadata_step step;
    add_partitions(
        image, {topic->name, std::move(replicas)}, static_cast<std::int32_t>(topic->partitions.size()),
        replication_policy::of(configs, image.configs_of({resource_kind::topic, topic->name})), step);
    return step;
}

outcome<metadata_step> plan_deletion(const cluster_image& image, const configuration& configs,
                                     const kafka::uuid& id) {
    if (!configs.flag("delete.topic.enable")) {
        return refuse(error_code::topic_deletion_disabled, "This broker has delete.topic.enable=false.");
    }
    const topic_info* topic = image.find_topic(id);
    if (topic == nullptr) {
        return refuse(error_code::unknown_topic_id);
    }
    if (is_internal_topic(topic->name)) {
        return refuse(error_code::invalid_request, "{} holds the broker's own state, and cannot be deleted.",
                      topic->name);
    }
    return metadata_step{topic_removed{topic->name}};
}

}  // namespace ferry::broker
