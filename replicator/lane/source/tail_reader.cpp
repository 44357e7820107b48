#include "replicator/lane/source/tail_reader.hpp"

#include <algorithm>

#include "replicator/status/pacing.hpp"

namespace ferry::replicator {
namespace {

constexpr duration tail_wait = 500ms;
// A partition that comes back from the backlog reader must wait for the end of the fetch that is under way.
constexpr duration tail_wait_beside_backlog = 50ms;
// Most of the cost of a live load is for each request, here and on both clusters. Records wait half of this.
// A broker goes through the whole session for each.
constexpr pacing tail_pace{6ms, 200, 300ms};
constexpr pacing review_pace{400ms, 100, 30s};

// An idle fetch holds its reservation for the whole wait, so it asks for little.
constexpr std::size_t tail_reply_bytes_min = 128 * kib;
constexpr std::size_t tail_reply_bytes_max = 2 * mib;

}  // namespace

tail_reader::tail_reader(lane_context& lane, intake& taking, feed_route way)
    : lane_{lane},
      intake_{taking},
      way_{way},
      adopted_{lane.loop()},
      backlog_{lane, taking, way, [this](const claim& held) { adopt(held); }},
      running_{lane.loop()} {
    adapt(0);
    running_.spawn(run());
}

void tail_reader::adopt(const claim& held) {
    if (const auto& halted = held.partition->halted;
        halted && halted->shown.why == cause::too_large && halted->position >= held.position()) {
        return backlog_.adopt_suspect(held, 1);
    }
    session_.put(held);
    adopted_.notify_all();
}

task<> tail_reader::run() {
    while (true) {
        if (session_.empty()) {
            co_await adopted_.wait();
            continue;
        }
        if (const std::shared_ptr<bandwidth_meter>& meter = lane_.plan->bandwidth) {
            const instant paid = meter->paid_until(way_.has_priority);
            lane_.meters().count_throttle(throttler::bandwidth, paid - lane_.loop().now());
            next_fetch_ = std::max(next_fetch_, paid);
        }
        co_await lane_.loop().sleep_until(next_fetch_);
        co_await fetch_once();
    }
}

task<> tail_reader::fetch_once() {
    fetch_budget& budget = way_.budget(lane_);
    intake::shared_lease share;
    while (!(share = budget.try_reserve(reply_bytes_, fetch_budget::urgency::urgent))) {
        co_await budget.wait();
    }
    const duration wait = backlog_.is_idle() ? tail_wait : tail_wait_beside_backlog;
    fetch::request request{.max_wait_ms = static_cast<std::int32_t>(to_millis(wait)),
                           .max_bytes = static_cast<std::int32_t>(reply_bytes_)};
    session_.fill(request, tail_reply_bytes_max);

    const instant began = lane_.loop().now();
    next_fetch_ = began + tail_pace.among(session_.members().size());
    const result<intake::answer> heard =
        co_await intake_.ask(std::move(request), {way_.broker, way_.channel(0), &session_.topics(), share});
    if (!heard) {
        co_return fail_all(heard.error());
    }
    if (!session_.accept(heard->reply)) {
        co_return;
    }
    if (const result<> sound = kafka::check(heard->reply.error_code); !sound) {
        co_return fail_all(sound.error());
    }
    if (lane_.plan->bandwidth) {
        lane_.plan->bandwidth->charge(static_cast<std::int64_t>(heard->record_bytes), began,
                                      way_.has_priority);
    }
    backlog_.note_round_trip(heard->round_trip);
    deliver(*heard, share);
    adapt(heard->record_bytes);
    // A broker whose quota is used up leaves out even those with news.
    if (heard->reply.throttle_time_ms == 0) {
        *heard_as_of_ = heard->as_of;
        if (lane_.loop().now() >= next_review_) {
            review_members();
        }
    }
}

void tail_reader::deliver(const intake::answer& heard, const intake::shared_lease& share) {
    for (const fetch::response_topic& topic : heard.reply.responses) {
        for (const fetch::response_partition& reply : topic.partitions) {
            fetch_session::member* member = session_.find(topic, reply.partition_index);
            if (member == nullptr || member->is_leaving) {
                continue;
            }
            member->last_reported.reset();
            member->held.partition->lag.end_trust();
            if (reply.error_code == kafka::error_code::none) {
                member->last_reported = {heard.as_of, stable_end_in(reply), {reply.high_watermark}};
            }
            const claim held = member->held;
            if (held.number != member->asked.number) {
                continue;  // It was verified afresh meanwhile. The next request has its position.
            }
            if (held.stands() && intake_.take_news(held, reply, heard.as_of)) {
                intake_.take_records(held, reply, share);
            }
            if (!held.stands()) {
                session_.remove(*member);
            } else if (held.position() < stable_end_in(reply)) {
                session_.remove(*member);
                backlog_.adopt(held, reply);
            } else {
                if (!reply.records.empty()) {
                    session_.put(held);
                }
                held.partition->lag.trust(held.partition->term.nearby ? nullptr : heard_as_of_);
            }
        }
    }
}

// That a reply leaves a partition out says that its ends are still the same, which keeps its lag near zero.
// Here that trust is renewed, where the surveyor has ended it.
void tail_reader::review_members() {
    next_review_ = lane_.loop().now() + review_pace.among(session_.members().size());
    for (auto& [name, member] : session_.members()) {
        if (!member.held.stands()) {
            session_.remove(member);
        } else if (member.last_reported && !member.is_leaving && member.held.number == member.asked.number &&
                   !member.held.partition->term.nearby) {
            member.last_reported->time = *heard_as_of_;
            member.held.partition->lag.observe(*member.last_reported);
            member.held.partition->lag.trust(heard_as_of_);
        }
    }
}

void tail_reader::fail_all(const error& why) {
    session_.lose();
    for (auto& [name, member] : session_.members()) {
        if (member.is_leaving || member.held.number != member.asked.number) {
            continue;
        }
        session_.remove(member);
        if (member.held.stands() && why.kind == error_kind::too_large) {
            backlog_.adopt_suspect(member.held, session_.members().size());
        } else if (member.held.stands()) {
            intake_.take_failure(member.held, why);
        }
    }
}

// On a long link a large reply takes many round trips, during which nothing new is seen.
void tail_reader::adapt(std::size_t received) {
    const std::size_t share = way_.budget(lane_).share();
    const std::size_t brokers = std::max<std::size_t>(lane_.source.view().brokers.size(), 1);
    const std::size_t least = std::clamp(share / 8 / brokers, kib, tail_reply_bytes_min);
    const std::size_t most = backlog_.is_far() ? least : std::clamp(share / 4, least, tail_reply_bytes_max);
    reply_bytes_ = std::clamp(4 * received, least, most);
    if (lane_.plan->bandwidth) {
        reply_bytes_ = std::min(reply_bytes_, std::max(lane_.plan->bandwidth->reply_bytes_max(), kib));
    }
}

}  // namespace ferry::replicator
