#pragma once

#include "replicator/lane/source/backlog_reader.hpp"
#include "replicator/lane/source/fetch_session.hpp"

namespace ferry::replicator {

// Waits for new records in the partitions that are caught up on one broker, in one fetch session. A partition
// that a reply leaves behind goes to the backlog reader, so that it cannot hold up the others.
class tail_reader {
public:
    tail_reader(lane_context& lane, intake& taking, feed_route way);

    void adopt(const claim& held);

private:
    task<> run();
    task<> fetch_once();
    void deliver(const intake::answer& heard, const intake::shared_lease& share);
    void review_members();
    void fail_all(const error& why);
    void adapt(std::size_t received);

    lane_context& lane_;
    intake& intake_;
    feed_route way_;
    fetch_session session_;
    std::size_t reply_bytes_ = 0;  // To ask for. It follows the traffic.
    instant next_fetch_;
    instant next_review_;
    std::shared_ptr<wall_time> heard_as_of_ = std::make_shared<wall_time>();
    condition adopted_;
    backlog_reader backlog_;
    task_group running_;
};

}  // namespace ferry::replicator
