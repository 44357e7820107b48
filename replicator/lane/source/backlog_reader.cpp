#include "replicator/lane/source/backlog_reader.hpp"

#include <algorithm>

namespace ferry::replicator {
namespace {

constexpr std::size_t job_bytes_max = 2 * mib;
constexpr std::size_t far_job_bytes_min = 128 * kib;
// A broker cuts off each partition's last batch, and those bytes cross the network for nothing.
constexpr std::size_t backlog_partition_bytes_min = 512 * kib;
// Only for a partition whose end lies in a hole, which would otherwise be asked for without a pause.
constexpr duration backlog_wait = 100ms;
// A connection that moves less in a round trip is held back by the link, and more of them would only queue
// there.
constexpr double fair_bytes_per_round_trip = 32 * kib;
// At Kafka's default socket buffer, one connection for each of these makes over 100 MB a second.
constexpr duration round_trip_per_connection = 1ms;
constexpr duration extra_connections_lifetime = 30s;

bool answers(const fetch::response_topic& topic, const fetch::response_partition& reply,
             const lane_partition& partition) {
    return reply.partition_index == partition.source.partition &&
           (topic.topic_id.known() ? topic.topic_id == partition.term.source.topic_id
                                   : topic.topic == partition.source.topic);
}

}  // namespace

backlog_reader::backlog_reader(lane_context& lane, intake& taking, feed_route way,
                               std::function<void(const claim&)> caught_up)
    : lane_{lane},
      intake_{taking},
      way_{way},
      caught_up_{std::move(caught_up)},
      adopted_{lane.loop()},
      running_{lane.loop()} {
    running_.spawn(run());
}

void backlog_reader::adopt(const claim& held, const fetch::response_partition& last) {
    const auto behind = std::make_shared<laggard>(laggard{held});
    behind->plan.observe(last);
    go_on_with(behind, true);
}

void backlog_reader::adopt_suspect(const claim& held, std::size_t among) {
    go_on_with(
        std::make_shared<laggard>(laggard{
            .held = held, .company_max = std::clamp<std::size_t>(among / 2, 1, partitions_per_job_max)}),
        true);
}

task<> backlog_reader::run() {
    while (true) {
        if (is_idle()) {
            if (!co_await adopted_.wait_for(extra_connections_lifetime)) {
                hang_up_extras();
            }
            continue;
        }
        const std::shared_ptr<bandwidth_meter> meter = lane_.plan->bandwidth;
        if (const instant paid = meter ? meter->paid_until(way_.has_priority) : instant{};
            paid > lane_.loop().now()) {
            lane_.meters().count_throttle(throttler::bandwidth, paid - lane_.loop().now());
            co_await lane_.loop().sleep_until(paid);
        }
        if (!try_to_start()) {
            // One whose claim has lapsed may hold the very memory that is missing.
            std::erase_if(in_turn_, [](const shared_laggard& behind) { return !behind->held.stands(); });
            co_await way_.budget(lane_).wait();
        }
    }
}

bool backlog_reader::try_to_start() {
    if (in_turn_.empty() || busy_channels_.size() >= connections_) {
        return false;
    }
    using enum fetch_budget::urgency;
    const laggard& first = *in_turn_.front();
    job next{.bytes_max = job_bytes()};
    next.partition_bytes_max =
        std::min(std::max(next.bytes_max / in_turn_.size(), backlog_partition_bytes_min), next.bytes_max);
    next.share = way_.budget(lane_).try_reserve(
        next.bytes_max, first.plan.has_gap_at(first.held.position()) ? urgent : ordinary);
    if (!next.share) {
        return false;
    }
    take_parts(next);
    if (next.parts.empty()) {
        return false;
    }
    if (lane_.plan->bandwidth) {
        lane_.plan->bandwidth->charge(static_cast<std::int64_t>(next.bytes_max), lane_.loop().now(),
                                      way_.has_priority);
    }
    int number = 1;
    while (!busy_channels_.insert(number).second) {
        ++number;
    }
    highest_channel_ = std::max(highest_channel_, number);
    running_.spawn(carry_out(std::move(next), number));
    return true;
}

void backlog_reader::take_parts(job& next) {
    std::size_t bytes = 0;
    std::size_t company_max = partitions_per_job_max;
    while (!in_turn_.empty()) {
        const shared_laggard behind = in_turn_.front();
        const auto order = behind->held.stands() ? behind->plan.next(behind->held.position(),
                                                                     next.partition_bytes_max, is_far())
                                                 : std::nullopt;
        if (order) {
            // A stripe that may have to wait goes alone, or it would keep the others' memory too.
            company_max = std::min(company_max, order->is_ahead ? 1 : behind->company_max);
            bytes += order->bytes_expected;
            if (!next.parts.empty() && (next.parts.size() >= company_max || bytes > next.bytes_max)) {
                break;
            }
            behind->plan.begin(*order);
            next.parts.push_back({behind, *order});
        }
        behind->is_in_turn = false;
        in_turn_.pop_front();
    }
    for (const part& taken : is_far() ? std::span{next.parts} : std::span<part>{}) {
        go_on_with(taken.of, true);
    }
}

task<> backlog_reader::carry_out(job sent, int number) {
    fetch::request request{.max_wait_ms = static_cast<std::int32_t>(to_millis(backlog_wait)),
                           .max_bytes = static_cast<std::int32_t>(sent.bytes_max)};
    std::set<std::pair<kafka::uuid, std::string>> topics;
    for (const part& asked : sent.parts) {
        const lane_partition& partition = *asked.of->held.partition;
        add_to_fetch(request, partition, asked.order.from, sent.partition_bytes_max);
        topics.emplace(partition.term.source.topic_id, partition.source.topic);
    }
    const result<intake::answer> heard = co_await intake_.ask(
        std::move(request),
        {way_.broker, way_.channel(number), &topics, sent.share, !sent.parts.front().order.is_ahead});
    busy_channels_.erase(number);
    way_.budget(lane_).wake();
    if (lane_.plan->bandwidth) {
        const auto unused = static_cast<std::int64_t>(sent.bytes_max - (heard ? heard->record_bytes : 0));
        lane_.plan->bandwidth->charge(-unused, {}, way_.has_priority);
    }
    if (const result<> sound = heard ? kafka::check(heard->reply.error_code) : fail(heard.error()); !sound) {
        co_return fail_job(sent, sound.error());
    }
    adapt(sent, *heard);
    deliver(sent, *heard);
}

void backlog_reader::deliver(job& sent, const intake::answer& heard) {
    std::size_t place = 0;  // Replies keep the request's order, so the next part is nearly always it.
    for (const fetch::response_topic& topic : heard.reply.responses) {
        for (const fetch::response_partition& reply : topic.partitions) {
            for (std::size_t tried = 0;
                 tried < sent.parts.size() && !answers(topic, reply, *sent.parts[place].of->held.partition);
                 ++tried) {
                place = (place + 1) % sent.parts.size();
            }
            part& asked = sent.parts[place];
            laggard& behind = *asked.of;
            if (!answers(topic, reply, *behind.held.partition) || std::exchange(asked.is_answered, true) ||
                !behind.held.stands() || !intake_.take_news(behind.held, reply, heard.as_of)) {
                continue;
            }
            const bool was_served = !reply.records.empty();
            behind.plan.arrive(asked.order.from, {reply, sent.share});
            go_on_with(asked.of, was_served);
        }
    }
    // A broker whose quota is used up answers for none.
    for (const part& asked : sent.parts) {
        if (!asked.is_answered) {
            asked.of->plan.give_up(asked.order.from, 0);
            go_on_with(asked.of, false);
        }
    }
}

void backlog_reader::fail_job(const job& sent, const error& why) {
    // One of many connections may be refused, as by a limit on their number, while the others work.
    const bool is_extra = connections_ > connections_min;
    connections_ = std::max(connections_ / 2, connections_min);
    for (const part& asked : sent.parts) {
        if (!asked.of->held.stands()) {
            continue;
        }
        const bool is_suspect = why.kind == error_kind::too_large && sent.parts.size() > 1;
        if (!is_suspect && !asked.order.is_ahead && !is_extra) {
            intake_.take_failure(asked.of->held, why);
            continue;
        }
        asked.of->company_max = is_suspect ? sent.parts.size() / 2 : asked.of->company_max;
        asked.of->plan.give_up(asked.order.from, why.kind == error_kind::too_large ? job_bytes_max : 0);
        go_on_with(asked.of, false);
    }
}

// A broker fills its reply in the order of the request, so one that got nothing goes first.
void backlog_reader::go_on_with(const shared_laggard& behind, bool was_served) {
    const claim& held = behind->held;
    while (const auto due = held.stands() ? behind->plan.take_due(held.position()) : std::nullopt) {
        intake_.take_records(held, due->reply, due->share);
    }
    const bool is_done = !held.stands() || behind->plan.is_caught_up(held.position());
    const bool goes_first = !was_served || behind->plan.has_gap_at(held.position());
    if (behind->is_in_turn && (is_done || goes_first)) {
        std::erase(in_turn_, behind);
        behind->is_in_turn = false;
    }
    if (is_done && held.stands()) {
        caught_up_(held);
    } else if (!is_done && !std::exchange(behind->is_in_turn, true)) {
        in_turn_.insert(goes_first ? in_turn_.begin() : in_turn_.end(), behind);
        adopted_.notify_all();
        way_.budget(lane_).wake();
    }
}

void backlog_reader::adapt(const job& sent, const intake::answer& heard) {
    note_round_trip(heard.round_trip);
    if (heard.record_bytes >= sent.bytes_max / 2) {
        const double round_trips = to_seconds(heard.took) / to_seconds(round_trip_);
        const bool is_fair =
            static_cast<double>(heard.record_bytes) >= round_trips * fair_bytes_per_round_trip ||
            round_trips < 2;
        connections_ = is_fair ? connections_ + 3 : connections_ - 1;
    }
    connections_ = std::clamp(connections_, connections_min, connections_max());
}

void backlog_reader::hang_up_extras() {
    for (; std::cmp_greater(highest_channel_, connections_min); --highest_channel_) {
        lane_.source.hang_up(way_.broker, way_.channel(highest_channel_));
    }
    connections_ = connections_min;
}

std::size_t backlog_reader::connections_max() const {
    const auto by_distance = static_cast<std::size_t>(
        round_trip_ == duration::max() ? 0 : round_trip_ / round_trip_per_connection);
    const std::size_t by_memory = way_.budget(lane_).share() / (2 * far_job_bytes_min);
    return std::max(std::min({by_distance, by_memory, lane_.flow.fetch_connections}), connections_min);
}

// On a long link a reply takes several round trips and holds its memory for all of them, so there they are
// small.
std::size_t backlog_reader::job_bytes() const {
    const std::size_t share = way_.budget(lane_).share();
    const std::size_t bytes =
        std::min(is_far() ? share * 3 / 4 / connections_max() : share / 4, job_bytes_max);
    const std::size_t metered = lane_.plan->bandwidth ? lane_.plan->bandwidth->reply_bytes_max() : bytes;
    return std::max(std::min(bytes, metered), kib);
}

}  // namespace ferry::replicator
