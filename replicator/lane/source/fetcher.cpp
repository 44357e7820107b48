#include "replicator/lane/source/fetcher.hpp"

namespace ferry::replicator {
namespace {

constexpr duration detour_check_interval = 1s;

}  // namespace

task<> fetcher::run() {
    const bool takes_detours = !lane_.source.settings().rack.empty();
    while (true) {
        if (takes_detours) {
            intake_.end_old_detours();
        }
        for (auto& [name, partition] : lane_.partitions) {
            if (partition.term.fetching() && partition.term.claim == 0) {
                partition.term.claim = ++claims_;
                const feed_route way{partition.term.fetches_from(), partition.has_priority};
                readers_.try_emplace(way, lane_, intake_, way).first->second.adopt({&partition, claims_});
            }
        }
        if (takes_detours) {
            co_await lane_.routes_changed.wait_for(detour_check_interval);
        } else {
            co_await lane_.routes_changed.wait();
        }
    }
}

}  // namespace ferry::replicator
