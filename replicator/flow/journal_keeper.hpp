#pragma once

#include <memory>
#include <optional>
#include <string>

#include "checkpoint/control_log.hpp"
#include "replicator/selection/topic_selector.hpp"
#include "replicator/topics/topic_provisioner.hpp"

namespace ferry::replicator {

// Creates a flow's journal, sets its layout at the first start, raises its lanes, and follows its control
// log. It has a client of its own and needs the source only for the very first start, so a flow whose source
// is gone still reports.
class journal_keeper {
public:
    journal_keeper(environment& env, const flow_settings& flow, kafka::cluster& source);

    // One round. Fails with `invalid` if an operator must act.
    task<result<>> follow();
    // These need a journal that has been read.
    task<result<>> catch_up();
    task<result<>> record(checkpoint::decision next);

    // Null until the journal has a layout.
    [[nodiscard]] std::shared_ptr<const checkpoint::control_state> control() const;
    // Goes up when the journal turns out to be a new one: its topic or its whole cluster was replaced.
    [[nodiscard]] int replacements() const { return replacements_; }
    // Why the flow does not have the number of lanes that the settings ask for.
    [[nodiscard]] std::optional<std::string> lanes_notice() const;
    [[nodiscard]] kafka::cluster& target() { return target_; }

private:
    task<result<>> open_log();
    task<result<>> write_layout();
    task<result<>> raise_lanes();
    [[nodiscard]] error explain(error why) const;

    const flow_settings& flow_;
    kafka::cluster& source_;
    kafka::cluster target_;
    topic_provisioner provisioner_;

    std::shared_ptr<checkpoint::control_log> log_;
    std::pair<std::optional<std::string>, kafka::uuid> identity_;  // Of its cluster and its topic.
    bool has_all_partitions_ = false;
    int replacements_ = 0;
    std::optional<error> raise_failure_;
    instant next_raise_;
};

}  // namespace ferry::replicator
