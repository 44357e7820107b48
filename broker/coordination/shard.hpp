#pragma once

#include "base/io/random.hpp"
#include "broker/coordination/state_writer.hpp"
#include "broker/metadata/configuration.hpp"
#include "broker/metadata/controller.hpp"

namespace ferry::broker {

// What the coordinators need from their node.
struct coordinator_context {
    event_loop& loop;
    random_source& random;
    controller& cluster;
    const configuration& configs;
    coordinator_storage& storage;
};

// The groups or transactions that one partition of a coordinator's topic holds, for as long as this node
// leads it and its writes succeed. A request that still holds a closed shard is told NOT_COORDINATOR.
class shard {
public:
    shard(const coordinator_context& context, topic_partition where)
        : writer_{context.loop, context.storage, std::move(where)} {}
    virtual ~shard() = default;

    // The log, in order, before anything else.
    virtual result<> replay(const kafka::batch_header& batch, const kafka::record_view& record) = 0;
    virtual void replay_marker(const kafka::batch_header& batch, kafka::control_type outcome) = 0;
    virtual void start() = 0;
    // Ends its timers and wakes its waiters.
    virtual void stop() = 0;

    state_writer& writer() { return writer_; }

private:
    state_writer writer_;
};

}  // namespace ferry::broker
