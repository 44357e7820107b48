#include "broker/metadata/config_tables.hpp"

namespace ferry::broker {

std::span<const config_definition> topic_configs() {
    using enum config_type;
    static constexpr std::string_view never = "9223372036854775807";
    static constexpr std::string_view ignored =
        "Accepted so that Kafka's configs can be copied. It has no effect.";
    // clang-format off
    static constexpr config_definition table[] = {
        {"cleanup.policy", list, "delete", "Whether old records are deleted, compacted or both.",
         {}, "compact,delete", "log.cleanup.policy"},
        {"compression.gzip.level", int32, "-1", ignored, {-1, 9}},
        {"compression.lz4.level", int32, "9", ignored, {1, 17}},
        {"compression.type", string, "producer", "The codec that batches are stored in.",
         {}, "uncompressed,zstd,lz4,snappy,gzip,producer", "compression.type"},
        {"compression.zstd.level", int32, "3", ignored, {-131072, 22}},
        {"delete.retention.ms", int64, "86400000", "How long compaction keeps tombstones and markers.",
         {0}, {}, "log.cleaner.delete.retention.ms"},
        {"file.delete.delay.ms", int64, "60000", ignored, {0}},
        {"flush.messages", int64, never, "A partition is synced after this many records, whatever their acks.",
         {1}, {}, "log.flush.interval.messages"},
        {"flush.ms", int64, never, "A partition is synced this long after a write, whatever its acks.",
         {0}, {}, "log.flush.interval.ms"},
        {"follower.replication.throttled.replicas", list, "", ignored},
        {"index.interval.bytes", int32, "4096", "Bytes of log for each entry in an index.",
         {0}, {}, "log.index.interval.bytes"},
        {"leader.replication.throttled.replicas", list, "", ignored},
        {"local.retention.bytes", int64, "-2", ignored, {-2}},
        {"local.retention.ms", int64, "-2", ignored, {-2}},
        {"max.compaction.lag.ms", int64, never, "The longest that a record waits for compaction.",
         {1}, {}, "log.cleaner.max.compaction.lag.ms"},
        {"max.message.bytes", int32, "1048588", "The largest batch, as compressed.",
         {0}, {}, "message.max.bytes"},
        {"message.timestamp.after.max.ms", int64, "3600000", "How far in the future a timestamp may be.",
         {0}, {}, "log.message.timestamp.after.max.ms"},
        {"message.timestamp.before.max.ms", int64, never, "How far in the past a timestamp may be.",
         {0}, {}, "log.message.timestamp.before.max.ms"},
        {"message.timestamp.type", string, "CreateTime", "Whose clock gives records their timestamps.",
         {}, "CreateTime,LogAppendTime", "log.message.timestamp.type"},
        {"min.cleanable.dirty.ratio", real, "0.5", "The share of a log that is new when compaction starts.",
         {0, 1}, {}, "log.cleaner.min.cleanable.ratio"},
        {"min.compaction.lag.ms", int64, "0", "Younger records are not compacted.",
         {0}, {}, "log.cleaner.min.compaction.lag.ms"},
        {"min.insync.replicas", int32, "1", "The replicas that acks=all needs, if the partition has that many.",
         {1}, {}, "min.insync.replicas"},
        {"preallocate", boolean, "false", ignored},
        {"remote.log.copy.disable", boolean, "false", ignored},
        {"remote.log.delete.on.disable", boolean, "false", ignored},
        {"remote.storage.enable", boolean, "false", "There is no tiered storage.", {}, "false"},
        {"retention.bytes", int64, "-1", "Old segments are deleted while a partition keeps this much.",
         {}, {}, "log.retention.bytes"},
        {"retention.ms", int64, "604800000", "A segment is deleted when its newest record is this old.",
         {-1}, {}, "log.retention.ms"},
        {"segment.bytes", int32, "1073741824", "The size at which a new segment begins.",
         {1024}, {}, "log.segment.bytes"},
        {"segment.index.bytes", int32, "10485760", ignored, {4}},
        {"segment.jitter.ms", int64, "0", ignored, {0}},
        {"segment.ms", int64, "604800000", "The span of timestamps at which a new segment begins.",
         {1}, {}, "log.roll.ms"},
        {"unclean.leader.election.enable", boolean, "false", "Whether a replica that lacks records may lead.",
         {}, {}, "unclean.leader.election.enable"},
    };
    // clang-format on
    return table;
}

}  // namespace ferry::broker
