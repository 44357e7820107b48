#pragma once

#include "broker/registry/catalog.hpp"
#include "kafka/client/cluster.hpp"
#include "kafka/records/compression/codec_set.hpp"

namespace ferry::broker::registry {

// The topic `_schemas`. Any number of registries may write it, and none leads. Each batch names the offset at
// which it is meant to land, and counts only if it does: its writer had then seen all that came before.
class schema_log {
public:
    static constexpr std::size_t batch_bytes_max = 32 * mib;

    schema_log(environment& env, kafka::cluster_settings store) : kafka_{env, std::move(store)} {}

    // The changes that follow those already read, up to the log's end.
    task<result<std::vector<change>>> read_on();
    // False if another writer came first. The changes come back through read_on.
    task<result<bool>> append(std::vector<change> changes);

private:
    task<result<>> create_topic();
    task<result<>> find_leader();

    kafka::cluster kafka_;
    kafka::codec_set codecs_;
    kafka::uuid topic_id_;
    std::int64_t next_ = 0;
};

}  // namespace ferry::broker::registry
