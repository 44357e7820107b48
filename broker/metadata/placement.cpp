#include "broker/metadata/placement.hpp"

namespace ferry::broker {
namespace {

using broker_list = std::vector<const broker_info*>;

// Takes from the front, but first from the racks that hold the fewest so far.
void choose_across_racks(broker_list candidates, std::size_t count, broker_list& chosen) {
    while (chosen.size() < count && !candidates.empty()) {
        const auto next = std::ranges::min_element(candidates, {}, [&](const broker_info* broker) {
            return std::ranges::count(chosen, broker->rack, &broker_info::rack);
        });
        chosen.push_back(*next);
        candidates.erase(next);
    }
}

}  // namespace

outcome<replica_lists> place_replicas(const cluster_image& image, std::int64_t partitions,
                                      std::int64_t replication_factor) {
    if (replication_factor > std::ssize(image.brokers)) {
        return refuse(
            error_code::invalid_replication_factor,
            "The replication factor of {} cannot be reached because only {} broker(s) are registered.",
            replication_factor, image.brokers.size());
    }
    broker_list live;
    broker_list fenced;
    for (const auto& [id, broker] : image.brokers) {
        (broker.fenced ? fenced : live).push_back(&broker);
    }
    if (live.empty()) {
        return refuse(error_code::invalid_replication_factor, "All brokers are fenced.");
    }

    replica_lists placed(partitions);
    for (std::size_t turn = image.partition_count; node_list & replicas : placed) {
        broker_list order = live;
        std::ranges::rotate(order, order.begin() + static_cast<std::ptrdiff_t>(turn % live.size()));
        if (live.size() > 2) {
            // So that one broker's partitions do not all fall to the same other one when it dies.
            const auto shift = static_cast<std::ptrdiff_t>(turn / live.size() % (live.size() - 1));
            std::rotate(order.begin() + 1, order.begin() + 1 + shift, order.end());
        }
        ++turn;
        broker_list chosen;
        choose_across_racks(std::move(order), replication_factor, chosen);
        choose_across_racks(fenced, replication_factor, chosen);
        std::ranges::transform(chosen, std::back_inserter(replicas), &broker_info::id);
    }
    return placed;
}

}  // namespace ferry::broker
