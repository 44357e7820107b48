#include "broker/metadata/config_tables.hpp"

namespace ferry::broker {

std::span<const config_definition> broker_configs() {
    using enum config_type;
    // clang-format off
    static constexpr config_definition table[] = {
        {"node.id", int32, "0", "This broker's id.", {0}},
        {"broker.rack", string, "", "The rack that clients are told."},
        {"listeners", string, "", "Where the broker listens."},
        {"advertised.listeners", string, "", "Where clients are told to connect."},
        {"listener.security.protocol.map", string, "", "What each listener speaks."},
        {"log.dirs", string, "", "The data directory."},

        {"auto.create.topics.enable", boolean, "true", "Whether asking for a topic creates it."},
        {"num.partitions", int32, "1", "Of a topic that does not say.", {1}},
        {"default.replication.factor", int32, "1", "Of a topic that does not say.", {1, 32767}},
        {"delete.topic.enable", boolean, "true", "Whether topics can be deleted."},
        {"log.sync.acks.all", boolean, "true", "Whether acks=all waits for a sync to disk. Not in Kafka."},
        {"log.retention.check.interval.ms", int64, "5000", "How often retention is applied.", {1, 86'400'000}},
        {"log.cleaner.backoff.ms", int64, "5000", "How often compaction looks for work.", {1, 86'400'000}},
        {"producer.id.expiration.ms", int32, "86400000", "How long a partition remembers a silent producer.", {1}},
        {"producer.id.expiration.check.interval.ms", int32, "600000", "How often that is checked.", {1}},

        {"broker.heartbeat.interval.ms", int32, "250", "How often a broker tells the controller that it lives.", {10}},
        {"broker.session.timeout.ms", int32, "2000", "A broker that is silent for this long is fenced.", {100}},
        {"replica.lag.time.max.ms", int64, "30000", "A follower that trails for this long is out of sync.", {100, 86'400'000}},
        {"metadata.log.max.record.bytes.between.snapshots", int64, "1048576", "Of the quorum's log.", {1}},
        {"auto.leader.rebalance.enable", boolean, "true", "Whether partitions return to their first replicas."},
        {"leader.imbalance.check.interval.seconds", int32, "300", "How often they do.", {1}},
        {"leader.replication.throttled.rate", int64, "9223372036854775807", "Accepted for kafka-reassign-partitions. It has no effect.", {0}},
        {"follower.replication.throttled.rate", int64, "9223372036854775807", "Likewise.", {0}},
        {"replica.alter.log.dirs.io.max.bytes.per.second", int64, "9223372036854775807", "Likewise.", {0}},

        {"socket.request.max.bytes", int32, "104857600", "The largest request.", {1024}},
        {"queued.max.request.bytes", int64, "268435456", "Requests and replies in memory.", {1024}},
        {"max.connections", int32, "4096", "Further connections are closed.", {1}},
        {"connections.max.idle.ms", int64, "600000", "An idle connection is then closed.", {100, 31'536'000'000}},
        {"fetch.max.bytes", int32, "57671680", "The most records in a reply, bar its first batch.", {1024}},
        {"max.incremental.fetch.session.cache.slots", int32, "1000", "Fetch sessions that are kept.", {0}},
        {"max.decompressed.bytes", int32, "67108864", "The most that a batch holds. Not in Kafka.", {1024}},
        {"max.partitions", int32, "100000", "In all topics. Not in Kafka.", {1}},
        {"max.open.files", int32, "4096", "Segment files that are kept open. Not in Kafka.", {8}},

        {"super.users", string, "", "Those whom no ACL binds."},
        {"allow.everyone.if.no.acl.found", boolean, "false", "Whether a resource without ACLs is open to all."},
        {"sasl.server.max.receive.size", int32, "65536", "The largest request before authentication.", {1024, 1'048'576}},
        {"connection.authentication.timeout.ms", int32, "10000", "For TLS and SASL together. Not in Kafka.", {100}},
        {"connection.failed.authentication.delay.ms", int32, "100", "Before a wrong credential is answered.", {0}},
        {"quota.window.num", int32, "11", "A client may use all windows but one in a burst.", {2, 3600}},
        {"quota.window.size.seconds", int32, "1", "Of each of those windows.", {1, 3600}},

        {"offsets.topic.num.partitions", int32, "50", "Of __consumer_offsets, when it is created.", {1}},
        {"offsets.topic.replication.factor", int32, "1", "Of __consumer_offsets, likewise.", {1, 32767}},
        {"offsets.topic.segment.bytes", int32, "104857600", "Of __consumer_offsets, when it is created.", {1024}},
        {"offsets.retention.minutes", int32, "10080", "How long an unused group's offsets are kept.", {1}},
        {"offsets.retention.check.interval.ms", int64, "600000", "How often that is checked.", {1, 86'400'000}},
        {"offset.metadata.max.bytes", int32, "4096", "The longest text beside a committed offset.", {0}},
        {"group.initial.rebalance.delay.ms", int32, "0", "How long a new classic group waits for members.", {0}},
        {"group.min.session.timeout.ms", int32, "6000", "For members of classic groups.", {1}},
        {"group.max.session.timeout.ms", int32, "1800000", "For members of classic groups.", {1}},
        {"group.max.size", int32, "10000", "Members of one classic group.", {1}},
        {"group.consumer.max.size", int32, "10000", "Members of one KIP-848 group.", {1}},
        {"group.consumer.session.timeout.ms", int32, "45000", "For members of KIP-848 groups.", {1}},
        {"group.consumer.heartbeat.interval.ms", int32, "5000", "For members of KIP-848 groups.", {1}},

        {"transaction.state.log.num.partitions", int32, "50", "Of __transaction_state, when it is created.", {1}},
        {"transaction.state.log.replication.factor", int32, "1", "Of __transaction_state, likewise.", {1, 32767}},
        {"transaction.state.log.segment.bytes", int32, "104857600", "Of __transaction_state, likewise.", {1024}},
        {"transaction.max.timeout.ms", int32, "900000", "The longest time-out that a producer may ask for.", {1}},
        {"transactional.id.expiration.ms", int32, "604800000", "How long an unused transactional id is kept.", {1}},
    };
    // clang-format on
    return table;
}

std::span<const config_definition> group_configs() {
    using enum config_type;
    // clang-format off
    static constexpr config_definition table[] = {
        {"consumer.heartbeat.interval.ms", int32, "5000", "For the members of this KIP-848 group.",
         {1}, {}, "group.consumer.heartbeat.interval.ms"},
        {"consumer.session.timeout.ms", int32, "45000", "For the members of this KIP-848 group.",
         {1}, {}, "group.consumer.session.timeout.ms"},
    };
    // clang-format on
    return table;
}

}  // namespace ferry::broker
