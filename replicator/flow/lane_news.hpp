#pragma once

#include <map>

#include "replicator/flow/bulletin.hpp"

namespace ferry::replicator {

// The last that was heard of each lane, from whichever instance. There is no I/O here.
class lane_news {
public:
    // After this long without news, a lane's counts of offsets are no longer known,
    static constexpr duration counts_lifetime = 12s;
    // and after this long, which is more than it takes to replace a dead instance, that is a problem.
    static constexpr duration silence_max = 15s;

    // Keeps the lanes below `lane_count`.
    void hear(bulletin news, instant as_of, std::int32_t lane_count);

    // Adds a report for each lane that `own` lacks, and the groups. What has aged errs toward more lag.
    bulletin complete(bulletin own, instant now, std::int32_t lane_count);

private:
    struct last_word {
        lane_report report;
        instant as_of;
    };

    std::map<std::int32_t, last_word> lanes_;
    group_report groups_;  // As old as lane 0's report.
};

}  // namespace ferry::replicator
