#include "broker/groups/group_coordinator.hpp"

namespace ferry::broker {
namespace {

constexpr state_topic group_state_topic{offsets_topic, "offsets.topic.num.partitions",
                                        "offsets.topic.replication.factor", "offsets.topic.segment.bytes"};

}  // namespace

group_coordinator::group_coordinator(const coordinator_context& context)
    : shards_{context, group_state_topic, [this, context](const topic_partition& where, std::int32_t) {
                  return std::make_shared<group_shard>(context, where, cluster_version_);
              }} {
    context.cluster.watch([this](const image_change& change) { follow_cluster(change); });
}

void group_coordinator::follow_cluster(const image_change& change) {
    ++cluster_version_;
    if (change.removed_topics.empty()) {
        return;
    }
    for (const std::shared_ptr<shard>& each : shards_.loaded()) {
        static_cast<group_shard&>(*each).drop_offsets_of_deleted_topics();
    }
}

task<outcome<std::shared_ptr<group_shard>>> group_coordinator::shard_of(const std::string& id) {
    if (id.size() > group_id_bytes_max) {
        co_return refuse(error_code::invalid_group_id, "A group's id may have {} bytes.", group_id_bytes_max);
    }
    CO_TRY_ASSIGN(const std::shared_ptr<shard> found, co_await shards_.find(id));
    co_return std::static_pointer_cast<group_shard>(found);
}

task<outcome<held_reply>> group_coordinator::hold(
    const std::string& id, std::function<outcome<>(group_table&, reply_ticket, group_step&)> rule) {
    CO_TRY_ASSIGN(const std::shared_ptr<group_shard> home, co_await shard_of(id));
    group_shard::reply_slot slot{*home};
    CO_TRY(home->apply(
        id, [&](group_table& table, group_step& step) { return rule(table, slot.ticket(), step); }));
    co_return co_await slot.receive();
}

task<error_code> group_coordinator::end_transaction(std::int32_t partition,
                                                    kafka::transaction_marker marker) {
    const outcome<std::shared_ptr<shard>> home = co_await shards_.find_partition(partition);
    if (!home) {
        co_return home.error().code;
    }
    co_return co_await static_cast<group_shard&>(**home).write_marker(marker);
}

task<outcome<std::vector<wire::list_groups::response_group>>> group_coordinator::list() {
    CO_TRY_ASSIGN(const std::vector<std::shared_ptr<shard>> all, co_await shards_.find_all());
    std::vector<wire::list_groups::response_group> summaries;
    for_each([&](const std::string&, const group& each) { summaries.push_back(each.summary()); });
    for (const std::shared_ptr<shard>& each : all) {
        CO_TRY(co_await each->writer().settle());
    }
    co_return summaries;
}

void group_coordinator::for_each(
    const std::function<void(const std::string& id, const group&)>& visit) const {
    for (const std::shared_ptr<shard>& each : shards_.loaded()) {
        for (const auto& [id, known] : static_cast<const group_shard&>(*each).table().groups()) {
            visit(id, known);
        }
    }
}

}  // namespace ferry::broker
