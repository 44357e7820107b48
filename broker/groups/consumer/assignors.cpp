#include "broker/groups/consumer/assignors.hpp"

#include <algorithm>
#include <optional>

namespace ferry::broker {
namespace {

std::vector<std::size_t> subscribers_of(const kafka::uuid& topic, std::span<const assignee> members) {
    std::vector<std::size_t> found;
    for (std::size_t member = 0; member < members.size(); ++member) {
        if (members[member].topics.contains(topic)) {
            found.push_back(member);
        }
    }
    return found;
}

class uniform_assignment {
public:
    uniform_assignment(std::span<const assignee> members, const partition_counts& topics)
        : loads_(members.size()) {
        for (const auto& [topic, count] : topics) {
            if (std::vector<std::size_t> subscribers = subscribers_of(topic, members); !subscribers.empty()) {
                topics_[topic] = {std::move(subscribers), std::vector<std::optional<std::size_t>>(count)};
            }
        }
        for (std::size_t member = 0; member < members.size(); ++member) {
            keep_previous(member, members[member]);
        }
    }

    void give_out_the_rest() {
        for (auto& [id, topic] : topics_) {
            for (std::optional<std::size_t>& owner : topic.owners) {
                if (!owner) {
                    move(owner, least_loaded(topic));
                }
            }
        }
    }

    // Each move narrows a gap of two or more, so this ends. The fullest members give first, or one could
    // give a partition away only to be handed another.
    void even_out() {
        for (std::size_t floor = std::ranges::max(loads_); floor >= 2;) {
            if (!relieve_members_with(floor)) {
                floor = largest_load_below(floor);
            } else {
                floor = std::ranges::max(loads_);
            }
        }
    }

    [[nodiscard]] std::vector<partition_set> shares() const {
        std::vector<partition_set> found(loads_.size());
        for (const auto& [id, topic] : topics_) {
            for (std::int32_t index = 0; index < std::ssize(topic.owners); ++index) {
                found[*topic.owners[index]].insert({id, index});
            }
        }
        return found;
    }

private:
    struct shared_topic {
        std::vector<std::size_t> subscribers;
        std::vector<std::optional<std::size_t>> owners;  // By partition.
    };

    void keep_previous(std::size_t member, const assignee& wishes) {
        for (const partition_id& partition : wishes.previous) {
            const auto topic = topics_.find(partition.topic);
            if (topic != topics_.end() && wishes.topics.contains(partition.topic) &&
                partition.index < std::ssize(topic->second.owners)) {
                move(topic->second.owners[partition.index], member);
            }
        }
    }

    // Takes one partition from each member that has exactly `load`, where someone has two fewer.
    bool relieve_members_with(std::size_t load) {
        bool moved = false;
        for (auto& [id, topic] : topics_) {
            std::size_t lightest = least_loaded(topic);
            for (auto owner = topic.owners.rbegin(); owner != topic.owners.rend(); ++owner) {
                if (loads_[**owner] == load && loads_[lightest] + 2 <= load) {
                    move(*owner, lightest);
                    lightest = least_loaded(topic);
                    moved = true;
                }
            }
        }
        return moved;
    }

    [[nodiscard]] std::size_t largest_load_below(std::size_t bound) const {
        std::size_t largest = 0;
        for (const std::size_t load : loads_) {
            largest = load < bound ? std::max(largest, load) : largest;
        }
        return largest;
    }

    [[nodiscard]] std::size_t least_loaded(const shared_topic& topic) const {
        return std::ranges::min(topic.subscribers, {}, [&](std::size_t member) { return loads_[member]; });
    }

    void move(std::optional<std::size_t>& owner, std::size_t to) {
        if (owner) {
            --loads_[*owner];
        }
        owner = to;
        ++loads_[to];
    }

    std::map<kafka::uuid, shared_topic> topics_;
    std::vector<std::size_t> loads_;
};

}  // namespace

std::vector<partition_set> assign_uniformly(std::span<const assignee> members,
                                            const partition_counts& topics) {
    if (members.empty()) {
        return {};
    }
    uniform_assignment assignment{members, topics};
    assignment.give_out_the_rest();
    assignment.even_out();
    return assignment.shares();
}

std::vector<partition_set> assign_ranges(std::span<const assignee> members, const partition_counts& topics) {
    std::vector<partition_set> shares(members.size());
    for (const auto& [topic, count] : topics) {
        const std::vector<std::size_t> subscribers = subscribers_of(topic, members);
        std::int32_t next = 0;
        for (std::int64_t rank = 0; rank < std::ssize(subscribers); ++rank) {
            const std::int64_t extra = rank < count % std::ssize(subscribers) ? 1 : 0;
            for (std::int64_t left = count / std::ssize(subscribers) + extra; left > 0; --left) {
                shares[subscribers[rank]].insert({topic, next++});
            }
        }
    }
    return shares;
}

}  // namespace ferry::broker
