#pragma once

#include <map>

#include "replicator/lane/source/tail_reader.hpp"

namespace ferry::replicator {

// Has each of a lane's verified partitions read from the broker that it is to be fetched from.
//
//   fetcher --> tail reader <--> backlog reader     one pair for each broker
//                    |              |
//                    +--> intake <--+
//                           +--> the partitions' batch queues
class fetcher {
public:
    explicit fetcher(lane_context& lane) : lane_{lane}, intake_{lane} {}

    task<> run();

private:
    lane_context& lane_;
    intake intake_;
    std::map<feed_route, tail_reader> readers_;
    std::uint64_t claims_ = 0;
};

}  // namespace ferry::replicator
