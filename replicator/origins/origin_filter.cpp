#include "replicator/origins/origin_filter.hpp"

#include "kafka/records/batch_view.hpp"

namespace ferry::replicator {

task<result<>> origin_filter::account_for(const kafka::wire::fetch::response& reply,
                                          std::string target_cluster_id) {
    if (!needed_ || strangers_in(reply).empty()) {
        co_return {};
    }
    const auto turn = co_await learning_.lock();
    if (carried_.size() >= known_producers_max) {
        carried_.clear();
    }
    const std::unordered_set<std::int64_t> strangers = strangers_in(reply);
    if (!strangers.empty()) {
        CO_TRY(co_await upstream_.catch_up());
    }
    for (const std::int64_t id : strangers) {
        (came_from(target_cluster_id, id, upstream_.flows()) ? returning_ : carried_).insert(id);
    }
    co_return {};
}

std::unordered_set<std::int64_t> origin_filter::strangers_in(
    const kafka::wire::fetch::response& reply) const {
    std::unordered_set<std::int64_t> strangers;
    for (const auto& topic : reply.responses) {
        for (const auto& partition : topic.partitions) {
            for (kafka::batch_splitter batches{partition.records.view()}; batches.has_next();) {
                const result<kafka::batch_view> batch = batches.next();
                if (!batch) {
                    break;  // Nothing from here on is copied.
                }
                if (const std::int64_t id = batch->producer.id;
                    id >= 0 && !carried_.contains(id) && !returning_.contains(id)) {
                    strangers.insert(id);
                }
            }
        }
    }
    return strangers;
}

}  // namespace ferry::replicator
