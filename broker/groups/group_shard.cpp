#include "broker/groups/group_shard.hpp"

namespace ferry::broker {

group_shard::reply_slot::reply_slot(group_shard& home)
    : home_{home}, ticket_{++home.tickets_issued_}, filled_{home.context_.loop} {
    home_.slots_[ticket_] = this;
}

task<outcome<held_reply>> group_shard::reply_slot::receive() {
    while (!reply_ && !home_.writer().closed()) {
        co_await filled_.wait();
    }
    CO_TRY(co_await home_.writer().settle());
    co_return std::move(*reply_);
}

group_shard::group_shard(const coordinator_context& context, topic_partition where,
                         const std::uint64_t& cluster_version)
    : shard{context, std::move(where)},
      context_{context},
      cluster_version_{cluster_version},
      alarm_{context.loop},
      background_{context.loop} {}

group_settings group_shard::settings_for(const std::string& group_id) const {
    using std::chrono::milliseconds;
    const configuration& configs = context_.configs;
    const config_resource own{resource_kind::group, group_id};
    const auto count = [&](std::string_view name) { return static_cast<std::size_t>(configs.number(name)); };
    return {.session_timeout_min = milliseconds{configs.number("group.min.session.timeout.ms")},
            .session_timeout_max = milliseconds{configs.number("group.max.session.timeout.ms")},
            .initial_rebalance_delay = milliseconds{configs.number("group.initial.rebalance.delay.ms")},
            .classic_members_max = count("group.max.size"),
            .consumer_session_timeout =
                milliseconds{config_number(configs.text(own, "consumer.session.timeout.ms"))},
            .consumer_heartbeat_interval =
                milliseconds{config_number(configs.text(own, "consumer.heartbeat.interval.ms"))},
            .consumer_members_max = count("group.consumer.max.size"),
            .offsets_retention = std::chrono::minutes{configs.number("offsets.retention.minutes")}};
}

group_step group_shard::begin_step(const group_settings& settings) const {
    return {.now = context_.loop.now(),
            .wall = context_.loop.wall_now(),
            .settings = settings,
            .cluster = context_.cluster.image(),
            .cluster_version = cluster_version_,
            .random = context_.random};
}

void group_shard::carry_out(group_step& step) {
    writer().append(step.records, step.writer);
    alarm_.ring_by(step.wake_by);
    for (auto& [ticket, reply] : step.replies) {
        if (const auto slot = slots_.find(ticket); slot != slots_.end()) {
            slot->second->reply_ = std::move(reply);
            slot->second->filled_.notify_all();
        }
    }
}

void group_shard::apply_to_each(void (group_table::*rule)(const std::string& id, group_step& step)) {
    for (auto next = table_.groups().begin(); next != table_.groups().end();) {
        const std::string id = (next++)->first;
        const group_settings settings = settings_for(id);
        group_step step = begin_step(settings);
        (table_.*rule)(id, step);
        carry_out(step);
    }
}

void group_shard::drop_offsets_of_deleted_topics() {
    apply_to_each(&group_table::drop_offsets_of_deleted_topics);
}

task<error_code> group_shard::write_marker(const kafka::transaction_marker& marker) {
    table_.end_transaction(marker.producer_id, marker.outcome.type == kafka::control_type::commit);
    for (auto [watch, end] = marker_watches_.equal_range(marker.producer_id); watch != end; ++watch) {
        watch->second = true;
    }
    return writer().append_marker(marker);
}

task<> group_shard::enforce_deadlines() {
    while (true) {
        co_await alarm_.wait();
        apply_to_each(&group_table::tick);
    }
}

task<> group_shard::sweep_regularly() {
    while (true) {
        co_await context_.loop.sleep_for(
            std::chrono::milliseconds{context_.configs.number("offsets.retention.check.interval.ms")});
        apply_to_each(&group_table::sweep);
    }
}

result<> group_shard::replay(const kafka::batch_header& batch, const kafka::record_view& record) {
    return table_.replay(batch.producer, record.key.value_or(byte_view{}), record.value);
}

void group_shard::replay_marker(const kafka::batch_header& batch, kafka::control_type outcome) {
    table_.end_transaction(batch.producer.id, outcome == kafka::control_type::commit);
}

void group_shard::start() {
    apply_to_each(&group_table::resume);
    background_.spawn(enforce_deadlines());
    background_.spawn(sweep_regularly());
}

void group_shard::stop() {
    background_.cancel();
    for (const auto& [ticket, slot] : slots_) {
        slot->filled_.notify_all();
    }
}

}  // namespace ferry::broker
