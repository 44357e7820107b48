#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/async/task.hpp"
#include "base/error.hpp"
#include "replicator/status/failover_control.hpp"
#include "replicator/status/flow_status.hpp"

namespace ferry::replicator {

struct translation {
    std::int64_t offset = 0;
    bool exact = true;        // A consumer that starts there reads just the remaining records.
    std::string explanation;  // Why it is not exact.
};

enum class direction : std::uint8_t { to_target, to_source };

// What an operation did, or with a dry run would do, one sentence each.
using step_list = std::vector<std::string>;

// A running flow as its operators see it. Call it on the loop that started the flow.
class flow_control {
public:
    virtual ~flow_control() = default;

    [[nodiscard]] virtual const std::string& name() const = 0;
    // Answers from memory, whatever state the clusters are in.
    virtual task<flow_status> status() = 0;

    // The whole flow, or one source topic. Both end once the journal holds the decision, so that it lasts
    // and other instances follow it. Resuming also lets partitions go on that were halted for a decision.
    virtual task<result<>> pause(std::optional<std::string> topic) = 0;
    virtual task<result<>> resume(std::optional<std::string> topic) = 0;

    // `topic` is the source's name in both directions. Any instance can answer for any lane.
    virtual task<result<translation>> translate(std::string topic, std::int32_t partition,
                                                std::int64_t offset, direction towards) = 0;

    // Waits until the group has no members on the source and all that it consumed is copied, commits its
    // offsets on the target, and leaves it alone from then on.
    virtual task<result<group_status>> move_group(std::string group, instant deadline) = 0;
    // Makes a group that has moved follow the source again. That overwrites its offsets on the target.
    virtual task<result<group_status>> follow_group(std::string group, instant deadline) = 0;

    // Deletes the topic's copy, and fills a new one from the source's earliest offsets.
    virtual task<result<step_list>> reseed(std::string topic, bool dry_run) = 0;
    // Ends mirroring of the flow, or of one topic, for good. The copies stay.
    virtual task<result<step_list>> retire(std::optional<std::string> topic, bool dry_run) = 0;

    // Null for a flow that cannot be failed over.
    virtual failover_control* failovers() { return nullptr; }
    // The flow that a failover has derived from this one, and that runs with it. Null if there is none.
    [[nodiscard]] virtual std::shared_ptr<flow_control> reverse() const { return nullptr; }

    // Commits what is under way and gives up the lanes. Ends by the deadline, whatever the clusters do.
    virtual task<> stop(instant deadline) = 0;
};

}  // namespace ferry::replicator
