#include "tests/simulation/scenario/faults/admin_faults.hpp"

#include "kafka/client/acl_queries.hpp"

namespace ferry::simulation {
namespace {

namespace config_key = replicator::config_key;

task<> delete_before(stage& scene, observer& clients, std::string region, kafka::topic_partition which,
                     std::int64_t end) {
    end = std::max<std::int64_t>(end - scene.chance().between(0, 3), 0);
    // Before the request, since it may take effect without an answer.
    scene.note({.kind = event_kind::deleted, .log = scene.log_name(region, which), .end = end});
    co_await kafka::delete_records_before(clients.cluster(region), {{which, end}});
}

}  // namespace

task<> delete_source_records(stage& scene, observer& clients) {
    const kafka::topic_partition which{topic_name, scene.chance().between(0, scene.script.partitions - 1)};
    scene.note_fault(name_of(fault_kind::retention), "east");
    co_await delete_before(scene, clients, "east", which, co_await clients.end_of("east", which));
}

task<> delete_copied_records(stage& scene, observer& clients) {
    const kafka::topic_partition which{scene.script.copy_name("east", topic_name),
                                       scene.chance().between(0, scene.script.partitions - 1)};
    // Only what has been read, so that it is still judged.
    if (const auto read_until = co_await clients.read_on("west", which)) {
        scene.note_fault(name_of(fault_kind::copy_retention), "west");
        co_await delete_before(scene, clients, "west", which, *read_until);
    }
}

task<> refuse_records(stage& scene, observer& clients) {
    const std::string copy = scene.script.copy_name("east", topic_name);
    const std::string limit = std::to_string(scene.chance().between(100, 400));
    scene.note_fault(name_of(fault_kind::refusal), "west");
    co_await clients.alter_topic("west", copy, {{config_key::max_message_bytes, limit}});
    co_await scene.outage();
    co_await clients.alter_topic("west", copy, {{config_key::max_message_bytes, std::nullopt}});
}

task<> revert_fences(stage& scene, observer& clients) {
    const std::string region = scene.chance().one_in(3) ? "west" : "east";
    scene.note_fault(name_of(fault_kind::reverted_fence), region);
    if (auto entries = co_await kafka::describe_acls(clients.cluster(region))) {
        std::erase_if(*entries,
                      [](const kafka::acl& each) { return each.permission == kafka::acl_permission::allow; });
        std::ignore = co_await kafka::delete_acls(clients.cluster(region), *entries);
    }
    co_await clients.alter_topic(
        region, topic_name,
        {{config_key::max_message_bytes, std::nullopt}, {config_key::compression, std::nullopt}});
}

}  // namespace ferry::simulation
