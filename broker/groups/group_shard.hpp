#pragma once

#include "base/async/task_group.hpp"
#include "broker/coordination/alarm.hpp"
#include "broker/coordination/shard.hpp"
#include "broker/groups/group_table.hpp"

namespace ferry::broker {

// Runs a group_table: gives it the time and the configs, writes its records, and delivers its held replies.
class group_shard final : public shard {
public:
    // Receives the answer to a JoinGroup or SyncGroup. Destroying it gives up the wait.
    class reply_slot {
    public:
        explicit reply_slot(group_shard& home);
        reply_slot(const reply_slot&) = delete;
        reply_slot& operator=(const reply_slot&) = delete;
        ~reply_slot() { home_.slots_.erase(ticket_); }

        [[nodiscard]] reply_ticket ticket() const { return ticket_; }
        task<outcome<held_reply>> receive();

    private:
        friend class group_shard;

        group_shard& home_;
        reply_ticket ticket_;
        std::optional<held_reply> reply_;
        condition filled_;
    };

    // Notices a producer's markers for as long as it exists.
    class marker_watch {
    public:
        marker_watch(group_shard& home, std::int64_t producer_id)
            : home_{home}, place_{home.marker_watches_.emplace(producer_id, false)} {}
        marker_watch(const marker_watch&) = delete;
        marker_watch& operator=(const marker_watch&) = delete;
        ~marker_watch() { home_.marker_watches_.erase(place_); }

        [[nodiscard]] bool saw_marker() const { return place_->second; }

    private:
        group_shard& home_;
        std::multimap<std::int64_t, bool>::iterator place_;
    };

    group_shard(const coordinator_context& context, topic_partition where,
                const std::uint64_t& cluster_version);

    [[nodiscard]] const group_table& table() const { return table_; }

    // Calls `rule(group_table&, group_step&)`, with the configs of that group.
    template <class Rule>
    auto apply(const std::string& group_id, Rule rule) {
        const group_settings settings = settings_for(group_id);
        group_step step = begin_step(settings);
        auto answer = rule(table_, step);
        carry_out(step);
        return answer;
    }

    task<error_code> write_marker(const kafka::transaction_marker& marker);
    void drop_offsets_of_deleted_topics();

    result<> replay(const kafka::batch_header& batch, const kafka::record_view& record) override;
    void replay_marker(const kafka::batch_header& batch, kafka::control_type outcome) override;
    void start() override;
    void stop() override;

private:
    [[nodiscard]] group_settings settings_for(const std::string& group_id) const;
    [[nodiscard]] group_step begin_step(const group_settings& settings) const;
    void carry_out(group_step& step);
    // One step for each group, which keeps a batch of records to one group's size. The rule may remove it.
    void apply_to_each(void (group_table::*rule)(const std::string& id, group_step& step));
    task<> enforce_deadlines();
    task<> sweep_regularly();

    coordinator_context context_;
    const std::uint64_t& cluster_version_;
    group_table table_;
    std::map<reply_ticket, reply_slot*> slots_;
    std::uint64_t tickets_issued_ = 0;
    std::multimap<std::int64_t, bool> marker_watches_;
    alarm alarm_;
    task_group background_;
};

}  // namespace ferry::broker
