#pragma once

#include "base/async/task_group.hpp"
#include "replicator/failover/failover_context.hpp"
#include "replicator/status/failover_control.hpp"

namespace ferry::replicator {

// One instance's part in a flow's failovers. It turns callers' orders into records of the journal, runs the
// operation that the journal gives it, takes over one whose runner has fallen silent, and with lane 0 keeps
// the steward. docs/failover.md tells the whole story.
class failover_desk final : public failover_control {
public:
    failover_desk(environment& env, failover_host& host, std::string instance_name);

    // Another instance, or this one after its restart, goes on from there.
    void stop() { duties_.cancel(); }
    // Why the steward's last round failed.
    [[nodiscard]] const std::optional<std::string>& problem() const { return problem_; }

    task<result<operation_view>> begin(operation_order order) override;
    [[nodiscard]] result<std::vector<operation_view>> operations() const override;
    task<result<operation_view>> find(std::int32_t number) override;
    task<result<operation_view>> cancel(std::int32_t number, std::string caller) override;
    task<result<std::vector<std::string>>> unfence(std::vector<std::string> topics) override;
    task<result<verification>> verify(verify_order order,
                                      std::function<bool(const verification&)> report) override;
    [[nodiscard]] bool is_opposite_of(std::string_view flow) const override;
    [[nodiscard]] result<std::string> way_back(const std::vector<std::string>& topics) const override;

private:
    [[nodiscard]] const failover_state& state() const { return host_.plan()->control->failover(); }
    [[nodiscard]] const std::string& flow_name() const { return host_.settings().name; }
    [[nodiscard]] result<> check_has_journal() const;
    task<result<>> read_journal();
    task<result<operation_view>> enter(operation draft);
    task<> run_operations();
    task<> keep_steward();

    environment& env_;
    failover_host& host_;
    std::string instance_name_;
    std::optional<std::string> problem_;
    condition begun_;
    task_group duties_;
};

}  // namespace ferry::replicator
