#pragma once

#include "broker/coordination/shard.hpp"
#include "broker/groups/offsets/committed_offsets.hpp"
#include "broker/handlers/permitted_topic.hpp"

namespace ferry::broker {

// The offsets of an OffsetCommit or a TxnOffsetCommit, whose topics have the same shape.
template <class Response>
class commit_batch {
public:
    // Sets aside those for topics that the client may not read, for partitions that do not exist, and with
    // too much metadata. If the request is not `allowed`, that is the answer for all.
    template <class Topic>
    commit_batch(const std::vector<Topic>& topics, bool by_id, const coordinator_context& node,
                 const caller& sender, const outcome<>& allowed)
        : metadata_bytes_max_{static_cast<std::size_t>(node.configs.number("offset.metadata.max.bytes"))},
          now_{node.loop.wall_now()} {
        for (const Topic& asked : topics) {
            const outcome<const topic_info*> topic =
                allowed ? permitted_topic(node.cluster.image(), sender, acl_operation::read, asked, by_id)
                        : std::unexpected(allowed.error());
            auto& answers = response_.topics.emplace_back();
            answers.name = asked.name;
            answers.topic_id = asked.topic_id;
            for (const auto& partition : asked.partitions) {
                answers.partitions.push_back(
                    {partition.partition_index, topic ? take(*topic, partition) : code_of(topic)});
            }
        }
    }

    offset_map& offsets() { return offsets_; }
    // The group is asked only if the request names a partition that exists.
    [[nodiscard]] bool concerns_group() const { return concerns_group_; }

    // With the group's verdict on the commit as a whole.
    Response answer(error_code verdict) && {
        for (auto& topic : response_.topics) {
            for (auto& partition : topic.partitions) {
                const bool exists = partition.error_code == error_code::none ||
                                    partition.error_code == error_code::offset_metadata_too_large;
                if (exists && verdict != error_code::none) {
                    partition.error_code = verdict;
                }
            }
        }
        return std::move(response_);
    }

private:
    template <class Partition>
    error_code take(const topic_info* topic, const Partition& asked) {
        if (topic == nullptr || asked.partition_index < 0 ||
            asked.partition_index >= std::ssize(topic->partitions)) {
            return error_code::unknown_topic_or_partition;
        }
        concerns_group_ = true;
        std::string metadata = asked.committed_metadata.value_or("");
        if (metadata.size() > metadata_bytes_max_) {
            return error_code::offset_metadata_too_large;
        }
        offsets_[{topic->name, asked.partition_index}] = {.offset = asked.committed_offset,
                                                          .leader_epoch = asked.committed_leader_epoch,
                                                          .metadata = std::move(metadata),
                                                          .commit_timestamp = to_millis(now_),
                                                          .topic_id = topic->id};
        return error_code::none;
    }

    std::size_t metadata_bytes_max_;
    wall_time now_;
    offset_map offsets_;
    bool concerns_group_ = false;
    Response response_;
};

}  // namespace ferry::broker
