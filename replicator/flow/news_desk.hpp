#pragma once

#include "checkpoint/notice_board.hpp"
#include "replicator/flow/lane_news.hpp"
#include "replicator/flow/membership.hpp"

namespace ferry::replicator {

// Lets any instance answer for the whole flow. While a flow has several, each posts its lanes' reports on the
// journal's notice board and reads those of the others. They never connect to each other.
class news_desk {
public:
    news_desk(environment& env, const flow_settings& flow, lane_set& lanes, const membership& member);

    // Runs for ever.
    task<> run();

    // A report for every lane of the flow. It answers from memory.
    task<bulletin> whole_flow();
    [[nodiscard]] std::vector<std::string> notices() const;

private:
    task<bulletin> own_lanes();
    task<result<>> exchange();
    task<> trim_if_due();

    event_loop& loop_;
    const flow_settings& flow_;
    lane_set& lanes_;
    const membership& member_;
    kafka::cluster target_;
    checkpoint::notice_board board_;
    lane_news news_;

    instant next_post_;
    instant next_trim_;
    bool can_trim_ = true;
    std::optional<error> problem_;
};

}  // namespace ferry::replicator
