#pragma once

#include "broker/partitions/coordinator_storage.hpp"
#include "broker/partitions/local_partitions.hpp"
#include "kafka/records/compression/codec_set.hpp"

namespace ferry::broker {

// Coordinators' storage in this node's own partitions.
class partition_storage final : public coordinator_storage {
public:
    partition_storage(event_loop& loop, local_partitions& partitions)
        : loop_{loop}, partitions_{partitions} {}

    [[nodiscard]] std::optional<std::int32_t> leader_epoch(const topic_partition& where) const override;
    task<outcome<std::int64_t>> append(const topic_partition& where, std::span<const state_record> records,
                                       const kafka::producer_stamp& producer) override;
    task<outcome<std::int64_t>> write_marker(const topic_partition& where,
                                             kafka::transaction_marker marker) override;
    task<outcome<>> replay(topic_partition where, replay_visitor visitor) override;
    task<outcome<>> confirm_leadership(topic_partition where) override;
    [[nodiscard]] std::optional<std::int64_t> high_watermark(const topic_partition& where) const override;

private:
    event_loop& loop_;
    local_partitions& partitions_;
    kafka::codec_set codecs_;
};

}  // namespace ferry::broker
