#pragma once

#include "broker/coordination/shard.hpp"
#include "broker/metadata/metadata_rules.hpp"
#include "tests/unit/broker/coordinators/group_scenario.hpp"

namespace ferry::broker {

// A controller and partitions in memory. A write takes a millisecond to become durable.
class fake_node final : public controller, public coordinator_storage {
public:
    struct entry {
        kafka::producer_stamp producer;
        state_record record;
        std::optional<kafka::control_type> marker;
    };

    explicit fake_node(event_loop& loop) : loop_{loop} {
        cluster.brokers[0] = {};
        put_topic(cluster, "orders", 1, 2);
    }

    void announce(const image_change& change = {}) {
        for (const auto& watcher : watchers) {
            watcher(change);
        }
    }

    [[nodiscard]] const cluster_image& image() const override { return cluster; }
    void watch(std::function<void(const image_change&)> watcher) override {
        watchers.push_back(std::move(watcher));
    }

    task<outcome<metadata_step>> submit(metadata_command command) override {
        if (const auto* creation = std::get_if<topic_creation>(&command)) {
            const std::string& name = creation->topic.name;
            put_topic(cluster, name, static_cast<std::uint8_t>(cluster.topics.size() + 1), 1);
            announce();
            co_return metadata_step{topic_added{name}, partitions_added{name, {{0}}}};
        }
        if (std::holds_alternative<producer_id_reservation>(command)) {
            co_return metadata_step{
                producer_ids_reserved{cluster.next_producer_id += producer_ids_per_block}};
        }
        co_return refuse(error_code::not_controller);
    }

    task<outcome<quorum_report>> describe_quorum() override { co_return refuse(error_code::not_controller); }
    [[nodiscard]] bool is_active() const override { return true; }

    [[nodiscard]] std::optional<std::int32_t> leader_epoch(const topic_partition& /*where*/) const override {
        return 0;
    }
    [[nodiscard]] std::optional<std::int64_t> high_watermark(
        const topic_partition& /*where*/) const override {
        return 100;
    }

    task<outcome<std::int64_t>> append(const topic_partition& where, std::span<const state_record> records,
                                       const kafka::producer_stamp& producer) override {
        for (const state_record& record : full.contains(where.topic) ? records.first(0) : records) {
            logs[where].push_back({producer, record});
        }
        return sync(where);
    }

    task<outcome<std::int64_t>> write_marker(const topic_partition& where,
                                             kafka::transaction_marker marker) override {
        if (!full.contains(where.topic)) {
            logs[where].push_back({{marker.producer_id, marker.producer_epoch}, {}, marker.outcome.type});
        }
        return sync(where);
    }

    task<outcome<>> confirm_leadership(topic_partition /*where*/) override { co_return {}; }

    task<outcome<>> replay(topic_partition where, replay_visitor visitor) override {
        co_await loop_.sleep_for(load_time);
        for (const entry& each : logs[where]) {
            if (each.marker) {
                visitor.on_marker({.producer = each.producer}, *each.marker);
            } else {
                const auto value =
                    each.record.value ? kafka::nullable_view{each.record.value->view()} : std::nullopt;
                visitor.on_record({.producer = each.producer},
                                  {.key = each.record.key.view(), .value = value});
            }
        }
        co_return {};
    }

    cluster_image cluster;
    std::vector<std::function<void(const image_change&)>> watchers;
    std::map<topic_partition, std::vector<entry>> logs;
    std::set<std::string, std::less<>> full;  // Topics that refuse writes.
    error_code refusal_code = error_code::kafka_storage_error;
    duration load_time = 1ms;

private:
    task<outcome<std::int64_t>> sync(const topic_partition& where) {
        return after_a_moment(full.contains(where.topic) ? refuse(refusal_code) : outcome<std::int64_t>{0});
    }

    task<outcome<std::int64_t>> after_a_moment(outcome<std::int64_t> answer) {
        co_await loop_.sleep_for(1ms);
        co_return answer;
    }

    event_loop& loop_;
};

}  // namespace ferry::broker
