#pragma once

#include <gmock/gmock.h>

#include "broker/groups/group_table.hpp"
#include "tests/support/simulated_loop.hpp"

namespace ferry::broker {

inline void put_topic(cluster_image& cluster, const std::string& name, std::uint8_t id,
                      std::size_t partitions) {
    cluster.topics[name] = {name, {{id}}, std::vector<partition_info>(partitions, {.leader = 0})};
    cluster.topic_names[{{id}}] = name;
}

// A group_table with a clock that the test moves, and a log of what it wrote. The group is called "g".
class group_scenario : public testing::Test {
protected:
    group_scenario() {
        settings.initial_rebalance_delay = 0s;
        add_topic("orders", 1, 4);
    }

    void add_topic(const std::string& name, std::uint8_t id, std::size_t partitions) {
        put_topic(cluster, name, id, partitions);
        ++cluster_version_;
    }

    // Runs one step, as a shard would.
    template <class Rule>
    auto step(Rule rule) {
        group_step current{instant{elapsed_}, wall_time{elapsed_}, settings,
                           cluster,           cluster_version_,    random_};
        auto answer = rule(current);
        for (const state_record& record : current.records) {
            log_.push_back({record, current.writer});
        }
        replies.insert(current.replies.begin(), current.replies.end());
        wake_by_ = std::min(wake_by_, current.wake_by);
        return answer;
    }

    template <class Action>
    void act(Action action) {
        step([&](group_step& current) {
            action(current);
            return true;
        });
    }

    // Ticks only when asked to, so a deadline that the group forgets to announce fails the test.
    void wait(std::chrono::milliseconds span) {
        const std::chrono::milliseconds end = elapsed_ + span;
        while (wake_by_ <= instant{end}) {
            elapsed_ =
                std::max(elapsed_, std::chrono::ceil<std::chrono::milliseconds>(wake_by_.time_since_epoch()));
            wake_by_ = instant::max();
            if (table.find("g") != nullptr) {
                act([&](group_step& current) { table.tick("g", current); });
            }
        }
        elapsed_ = end;
    }

    void end_transaction(std::int64_t producer_id, bool commit) {
        table.end_transaction(producer_id, commit);
        log_.push_back({.writer = {.id = producer_id}, .ends_with_commit = commit});
    }

    // Forgets everything, and reads the log.
    void reload() {
        table = {};
        for (const logged& entry : log_) {
            if (entry.ends_with_commit) {
                table.end_transaction(entry.writer.id, *entry.ends_with_commit);
            } else {
                const auto value =
                    entry.record.value ? kafka::nullable_view{entry.record.value->view()} : std::nullopt;
                ASSERT_TRUE(table.replay(entry.writer, entry.record.key.view(), value));
            }
        }
        wake_by_ = instant::max();
        if (table.find("g") != nullptr) {
            act([&](group_step& current) { table.resume("g", current); });
        }
    }

    // Keeps each key's last record. Not for logs with transactions.
    void compact() {
        std::set<std::string> seen;
        std::vector<logged> kept;
        for (auto entry = log_.rbegin(); entry != log_.rend(); ++entry) {
            if (seen.emplace(as_text(entry->record.key.view())).second) {
                kept.insert(kept.begin(), *entry);
            }
        }
        log_ = std::move(kept);
    }

    error_code commit(std::int64_t offset, offset_caller caller = {}, std::int64_t producer_id = -1,
                      const topic_partition& where = {"orders", 0}) {
        return step([&](group_step& current) {
            caller.transactional = producer_id >= 0;
            current.writer = {.id = producer_id, .transactional = caller.transactional};
            const committed_offset value{.offset = offset,
                                         .commit_timestamp = to_millis(current.wall),
                                         .topic_id = cluster.find_topic(where.topic)->id};
            return code_of(table.commit("g", caller, {{where, value}}, current));
        });
    }

    std::int64_t committed(const topic_partition& where = {"orders", 0}) {
        const group* known = table.find("g");
        return known != nullptr && known->offsets.in_force().contains(where)
                   ? known->offsets.in_force().at(where).offset
                   : -1;
    }

    void sweep() {
        act([&](group_step& current) { table.sweep("g", current); });
    }

    std::string state() {
        return table.find("g") == nullptr ? "Dead" : table.find("g")->summary().group_state;
    }

    group_settings settings;
    cluster_image cluster;
    group_table table;
    std::map<reply_ticket, held_reply> replies;

private:
    struct logged {
        state_record record;
        kafka::producer_stamp writer;
        std::optional<bool> ends_with_commit;
    };

    std::vector<logged> log_;
    std::chrono::milliseconds elapsed_ = 1h;
    instant wake_by_ = instant::max();
    std::uint64_t cluster_version_ = 0;
    test::seeded_random random_{1};
};

}  // namespace ferry::broker
