#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "replicator/failover/failover_context.hpp"
#include "replicator/flow/journal_keeper.hpp"
#include "replicator/flow/news_desk.hpp"
#include "replicator/origins/upstream.hpp"
#include "replicator/subjects/subject_keeper.hpp"

namespace ferry::replicator {

// Keeps one flow's journal and topics in order, and gives its lanes their plan. No record passes through it.
class supervisor final : public failover_host {
public:
    supervisor(environment& env, flow_settings settings, std::string instance_name);

    task<flow_status> status() override;
    task<> stop(instant deadline);
    // Writes to the control log, and tells the lanes. It needs a plan.
    task<result<>> record(checkpoint::decision next) override;
    task<result<>> catch_up() override;

    [[nodiscard]] const flow_settings& settings() const override { return settings_; }
    // Null until the journal is read.
    [[nodiscard]] const std::shared_ptr<const lane_plan>& plan() const override { return plan_; }
    [[nodiscard]] bool leads() const override { return crew_ && crew_->lanes.held().contains(0); }
    // The flows into the source, as of its last answer.
    [[nodiscard]] const std::vector<inbound_flow>& inbound() const { return upstream_.flows(); }
    [[nodiscard]] bool source_answers() const {
        return !source_problem_ && !source_.view().brokers.empty() && !source_change();
    }
    [[nodiscard]] const kafka::cluster_view& source_view() const { return source_.view(); }
    // Set while another cluster than the journal's answers at the source's address.
    [[nodiscard]] std::optional<std::string> source_change() const;
    // Whether another flow copies this topic's copy back into the topic.
    [[nodiscard]] bool is_two_way(const std::string& topic) const;

private:
    // This instance's part in the flow, under one journal.
    struct crew {
        crew(environment& env, const flow_settings& flow, journal_keeper& journal,
             const std::string& instance_name);

        int journal_replacements;
        lane_set lanes;
        membership member;
        news_desk news;
        task_group sharing;
    };

    task<> follow_journal();
    task<> follow_topics();
    task<bool> takes_part();
    task<result<>> judge_origins();
    task<> claim_copies();
    task<> provision_topics();
    void publish();
    task<> disband(instant deadline);
    void note(std::optional<error>& problem, const result<>& outcome, const std::string& alias) const;

    task<std::vector<lane_report>> lane_reports();
    // Whether a lost journal of this flow, or another flow from its source, may have filled the copy.
    [[nodiscard]] bool was_copied_before(const std::string& copy) const;
    [[nodiscard]] bool is_retired() const { return plan_ && plan_->control->flow_retired(); }
    [[nodiscard]] std::vector<std::string> notices() const;

    environment& env_;
    flow_settings settings_;
    std::string instance_name_;
    topic_selector selector_;
    kafka::cluster source_;
    kafka::cluster target_;
    upstream upstream_;
    upstream beside_;  // The flows into the target. Read before a new copy, and while a topic goes both ways.
    topic_provisioner provisioner_;
    journal_keeper journal_;
    std::shared_ptr<bandwidth_meter> bandwidth_;
    std::shared_ptr<flow_memory> memory_ = std::make_shared<flow_memory>(settings_.memory_bytes);
    std::shared_ptr<flow_meters> meters_ = std::make_shared<flow_meters>();

    std::map<std::string, origin_verdict> not_carried_;
    std::optional<provisioning> topics_;
    instant next_claims_;
    std::optional<error> source_problem_;
    std::optional<error> target_problem_;
    std::shared_ptr<const lane_plan> plan_;
    std::shared_ptr<crew> crew_;
    std::optional<subject_keeper> subjects_;
    bool has_started_ = false;
    bool stopping_ = false;

    condition source_answered_;
    condition journal_changed_;
    task_group duties_;
};

}  // namespace ferry::replicator
