#pragma once

#include <variant>

#include "broker/groups/classic/classic_group.hpp"
#include "broker/groups/consumer/consumer_group.hpp"
#include "broker/groups/offsets/committed_offsets.hpp"
#include "kafka/wire/list_groups.hpp"

namespace ferry::broker {

// A group's members, under either protocol, and its offsets, which outlast a change of protocol.
class group {
public:
    explicit group(const std::string& id) : membership{classic_group{id}}, id_{id} {}

    std::variant<classic_group, consumer_group> membership;
    committed_offsets offsets;

    // Null under the other protocol.
    classic_group* classic() { return std::get_if<classic_group>(&membership); }
    consumer_group* consumer() { return std::get_if<consumer_group>(&membership); }
    [[nodiscard]] const classic_group* classic() const { return std::get_if<classic_group>(&membership); }
    [[nodiscard]] const consumer_group* consumer() const { return std::get_if<consumer_group>(&membership); }

    [[nodiscard]] bool has_members() const;
    // Nothing of it is worth keeping.
    [[nodiscard]] bool is_unused() const;
    [[nodiscard]] wire::list_groups::response_group summary() const;
    // Nothing if the members may be reading any topic.
    [[nodiscard]] std::optional<std::set<std::string>> topics_in_use(const cluster_image& cluster) const;

    void expire_offsets(group_step& step);
    void drop_offsets_of_deleted_topics(group_step& step);
    void drop_offsets(const std::vector<topic_partition>& partitions, group_step& step);
    void write_membership_tombstones(group_step& step) const;

private:
    std::string id_;
};

}  // namespace ferry::broker
