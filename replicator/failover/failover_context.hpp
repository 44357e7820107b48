#pragma once

#include <memory>

#include "checkpoint/control_log.hpp"
#include "replicator/config/names.hpp"
#include "replicator/groups/translator.hpp"
#include "replicator/lane/lane_plan.hpp"
#include "replicator/status/flow_status.hpp"
#include "replicator/subjects/schema_desk.hpp"
#include "replicator/topics/topic_admin.hpp"

namespace ferry::replicator {

using checkpoint::failover_state;
using checkpoint::finding;
using checkpoint::operation;
using checkpoint::operation_kind;
using checkpoint::operation_state;
using checkpoint::partition_row;
using checkpoint::scoped_topic;
using checkpoint::severity;
using checkpoint::shared_operation;
using checkpoint::step_kind;
using checkpoint::topic_fence;

using scoped_topics = std::vector<scoped_topic>;
using shared_control = std::shared_ptr<const checkpoint::control_state>;

// What failovers need of the running flow.
class failover_host {
public:
    virtual ~failover_host() = default;

    [[nodiscard]] virtual const flow_settings& settings() const = 0;
    // Null until the journal is read.
    [[nodiscard]] virtual const std::shared_ptr<const lane_plan>& plan() const = 0;
    // Whether this instance holds lane 0.
    [[nodiscard]] virtual bool leads() const = 0;
    virtual task<flow_status> status() = 0;
    // Both end once the plan has all that the control log holds.
    virtual task<result<>> catch_up() = 0;
    virtual task<result<>> record(checkpoint::decision next) = 0;
};

// The clients of one task: a readiness check, an operation's runner, the steward or a comparison. Each has
// its own, so that none waits for another's cluster. The host must have a plan.
struct failover_context {
    failover_context(environment& environment, failover_host& flow_host);

    [[nodiscard]] event_loop& loop() const { return env.loop; }
    [[nodiscard]] shared_control control() const { return host.plan()->control; }
    // Changes at any co_await.
    [[nodiscard]] const failover_state& failover() const { return host.plan()->control->failover(); }
    task<result<>> record(checkpoint::failover_event event) { return host.record(std::move(event)); }

    // Reads the source's topics and the journals that lie there. Fails if it is not the journal's source.
    task<result<>> look_at_source();
    // Reads the target's topics and what the lanes have committed.
    task<result<>> look_at_target(duration patience = {});

    // As of the last look at the source. Null if it has no such journal.
    [[nodiscard]] shared_control opposite(const std::string& journal_topic) const;
    // The flow that writes this source topic now, if one does.
    [[nodiscard]] const inbound_flow* writer_of(const std::string& topic) const;
    // Whether a producer on the source is a flow that comes from the target.
    [[nodiscard]] bool is_returning(std::int64_t producer_id) const;
    // Whether a flow from the target has promoted the source again since this operation, perhaps while this
    // journal was out of its reach. The applications are then there, and nothing may be done against them.
    [[nodiscard]] bool is_superseded(const operation& own, const std::string& topic) const;
    task<result<>> tell_opposite(const std::string& journal_topic, checkpoint::failover_event event);

    environment& env;
    failover_host& host;
    const flow_settings& flow;
    kafka::cluster source;
    kafka::cluster target;
    std::unique_ptr<topic_admin> source_admin;
    std::unique_ptr<topic_admin> target_admin;
    upstream journals;
    translator offsets;
    schema_desk editors;  // It writes to no registry.
};

std::vector<std::string> names_of(const scoped_topics& topics);
// The source's partitions.
std::vector<kafka::topic_partition> partitions_of(const scoped_topics& topics);

// The same question for each partition.
task<kafka::by_partition<result<std::int64_t>>> offsets_at(
    kafka::cluster& cluster, const std::vector<kafka::topic_partition>& partitions, std::int64_t timestamp,
    kafka::isolation level);

// "1 record", "2 records"
std::string counted(std::int64_t count, std::string_view noun);
// "a, b, c and 97 more"
std::string a_few_of(const std::vector<std::string>& names);

}  // namespace ferry::replicator
