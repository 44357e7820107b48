#include "replicator/lane/source/fetcher.hpp"

#include <algorithm>
#include <set>

#include "base/log.hpp"
#include "base/planted_bugs.hpp"
#include "kafka/client/log_access.hpp"

namespace ferry::replicator {
namespace {

namespace fetch = kafka::wire::fetch;

// While one connection waits out a round trip, the other receives. Channel 0 is for short requests.
constexpr int fetch_channels_per_broker = 2;
constexpr duration fetch_wait = 500ms;
// An idle fetch holds its reservation for the whole wait, so it asks for little.
constexpr std::size_t idle_reply_bytes = 256 * kib;
constexpr std::size_t busy_reply_bytes_max = 2 * mib;
// A broker cuts off each partition's last batch, and those bytes cross the network for nothing.
constexpr std::size_t partition_bytes_min = 512 * kib;

// A follower that has fallen out of sync just has nothing new, so the leader is asked again this often. After
// a follower has failed, all is read from the leaders for as long.
constexpr duration detour_time = 10s;

bool answers(const fetch::response_topic& topic, const fetch::response_partition& reply,
             const lane_partition& partition) {
    return reply.partition_index == partition.source.partition &&
           (topic.topic_id.known() ? topic.topic_id == partition.term.source.topic_id
                                   : topic.topic == partition.source.topic);
}

// A broker that found nothing looked again at the end of its wait. An error or a quota makes it answer at
// once, however long the network then holds the reply.
bool is_end_of_wait(const fetch::response& reply) {
    const auto found_nothing = [](const fetch::response_partition& entry) {
        return entry.records.empty() && entry.preferred_read_replica < 0 &&
               kafka::check(entry.error_code).has_value();
    };
    return reply.throttle_time_ms == 0 && std::ranges::all_of(reply.responses, [&](const auto& topic) {
               return std::ranges::all_of(topic.partitions, found_nothing);
           });
}

// A fetch by name would read a re-created topic as if it were the old one. A metadata request behind it on
// the same connection shows which topic answered.
template <class Questions>
kafka::wire::metadata::request identity_check_for(const Questions& questions) {
    std::set<std::string> names;
    for (const auto& asked : questions) {
        if (asked.partition->term.source.topic_id.known()) {
            names.insert(asked.partition->source.topic);
        }
    }
    kafka::wire::metadata::request request{.allow_auto_topic_creation = false};
    for (const std::string& name : names) {
        request.topics->push_back({.name = name});
    }
    return request;
}

}  // namespace

bool fetcher::question::still_stands() const {
    return partition->term.fetching() && partition->term.verification == verification &&
           partition->pipe.queue().fetch_position() == offset;
}

task<> fetcher::run() {
    while (true) {
        assign_channels();
        co_await lane_.routes_changed.wait();
    }
}

void fetcher::assign_channels() {
    std::erase_if(channels_, [](const auto& entry) { return !entry.second.running; });
    for (auto& [key, existing] : channels_) {
        existing.partitions.clear();
    }
    std::map<std::pair<kafka::node_id, bool>, int> assigned;
    for (auto& [name, partition] : lane_.partitions) {
        if (partition.term.fetching()) {
            const kafka::node_id broker = partition.term.fetches_from();
            const int first = partition.has_priority ? 1 + fetch_channels_per_broker : 1;
            const int number =
                first + assigned[{broker, partition.has_priority}]++ % fetch_channels_per_broker;
            channels_.try_emplace({broker, number}, channel{broker, number, partition.has_priority})
                .first->second.partitions.push_back(&partition);
        }
    }
    for (auto& [key, wanted] : channels_) {
        if (!std::exchange(wanted.running, true)) {
            adapt(wanted, 0);
            running_.spawn(keep_fetching(wanted));
        }
    }
}

task<> fetcher::keep_fetching(channel& lane_channel) {
    while (!lane_channel.partitions.empty()) {
        co_await fetch_once(lane_channel);
    }
    lane_channel.running = false;
}

task<> fetcher::fetch_once(channel& from) {
    const std::shared_ptr<bandwidth_meter> meter = lane_.plan->bandwidth;
    if (meter) {
        const instant paid = meter->paid_until(from.has_priority);
        lane_.meters().count_throttle(throttler::bandwidth, paid - lane_.loop().now());
        co_await lane_.loop().sleep_until(paid);
    }
    const auto share = co_await budget_of(from).reserve(from.reply_bytes);
    end_old_detours(from);
    std::erase_if(from.partitions, [&](const lane_partition* partition) {
        return !partition->term.fetching() || partition->term.fetches_from() != from.broker;
    });
    std::vector<question> questions;
    questions.reserve(from.partitions.size());
    for (lane_partition* partition : from.partitions) {
        questions.push_back({partition, partition->pipe.queue().fetch_position(),
                             partition->term.verification, partition->term.nearby.has_value()});
    }
    if (questions.empty()) {
        co_return;
    }

    const instant began = lane_.loop().now();
    const result<answer> heard = co_await ask(from, questions);
    if (!heard) {
        for (const question& asked : questions) {
            if (asked.still_stands()) {
                take_failure(asked, heard.error());
            }
        }
        co_return;
    }
    const std::size_t received = deliver(*heard, questions, share);
    if (meter) {
        meter->charge(received, began, from.has_priority);
    }
    adapt(from, received);

    // A broker fills its reply in the order of the request.
    std::vector<lane_partition*> served;
    for (const question& asked : questions) {
        if (asked.served) {
            served.push_back(asked.partition);
        }
    }
    std::ranges::sort(served, {},
                      [](const lane_partition* partition) { return std::tie(partition->source); });
    std::erase_if(from.partitions, [&](const lane_partition* other) {
        return std::ranges::binary_search(served, other->source, {}, &lane_partition::source);
    });
    from.partitions.insert(from.partitions.end(), served.begin(), served.end());
}

task<result<fetcher::answer>> fetcher::ask(const channel& from, const std::vector<question>& questions) {
    fetch::request request{
        .max_wait_ms = static_cast<std::int32_t>(to_millis(fetch_wait)),
        .min_bytes = 1,
        .max_bytes = static_cast<std::int32_t>(from.reply_bytes),
        .isolation_level = std::to_underlying(kafka::isolation::read_committed),
    };
    if (lane_.loop().now() >= followers_shunned_until_) {
        request.rack_id = lane_.source.settings().rack;
    }
    if (is_planted(bug::read_uncommitted)) {
        request.isolation_level = std::to_underlying(kafka::isolation::read_uncommitted);
    }
    kafka::call_options options{.broker_wait = fetch_wait};
    const auto partition_bytes =
        static_cast<std::int32_t>(std::max(from.reply_bytes / questions.size(), partition_bytes_min));
    for (const question& asked : questions) {
        const route& source = asked.partition->term.source;
        auto& topic =
            kafka::entry_for(request.topics, asked.partition->source.topic, &fetch::request_topic::topic);
        topic.topic_id = source.topic_id;
        // The epoch makes any other leader refuse, so no log is read that was not checked for a fork.
        topic.partitions.push_back({.partition = asked.partition->source.partition,
                                    .current_leader_epoch = source.leader_epoch,
                                    .fetch_offset = asked.offset.value,
                                    .partition_max_bytes = partition_bytes});
        if (!source.topic_id.known()) {
            options.version_max = kafka::last_fetch_version_by_name;
        }
    }

    CO_TRY_ASSIGN(const auto link, co_await lane_.source.link_to(from.broker, from.number));
    const wall_time sent_at = lane_.loop().wall_now();
    CO_TRY_ASSIGN(const auto sent, link->submit(request, options));
    kafka::connection::ticket identities;
    if (sent->version <= kafka::last_fetch_version_by_name) {
        CO_TRY_ASSIGN(identities, link->submit(identity_check_for(questions)));
    }
    CO_TRY_ASSIGN(auto reply, co_await link->reply_to<fetch::request>(sent));
    lane_.meters().count_throttle(throttler::source, std::chrono::milliseconds{reply.throttle_time_ms});
    CO_TRY(kafka::check(reply.error_code));
    if (identities) {
        CO_TRY_ASSIGN(const auto metadata,
                      co_await link->reply_to<kafka::wire::metadata::request>(identities));
        kafka::cluster_view seen;
        CO_TRY(seen.apply(metadata, true));
        for (const question& asked : questions) {
            const kafka::uuid& expected = asked.partition->term.source.topic_id;
            if (expected.known() && route::to(seen, asked.partition->source).topic_id != expected) {
                lane_.doubt_source(*asked.partition);
            }
        }
    }

    const wall_time wait_end = sent_at + std::chrono::duration_cast<std::chrono::milliseconds>(fetch_wait);
    const bool waited = lane_.loop().wall_now() >= wait_end && is_end_of_wait(reply);
    CO_TRY(co_await lane_.origins.account_for(reply, lane_.plan->target_cluster_id));
    co_return answer{std::move(reply), waited ? wait_end : sent_at};
}

// Gives the bytes that the reply brought.
std::size_t fetcher::deliver(const answer& heard, std::vector<question>& questions,
                             const std::shared_ptr<fetch_budget::lease>& share) {
    std::size_t bytes = 0;
    std::size_t batches = 0;
    std::size_t place = 0;  // Replies keep the request's order, so the next question is nearly always it.
    for (const fetch::response_topic& topic : heard.reply.responses) {
        for (const fetch::response_partition& reply : topic.partitions) {
            bytes += reply.records.size();
            for (std::size_t tried = 0;
                 tried < questions.size() && !answers(topic, reply, *questions[place].partition); ++tried) {
                place = (place + 1) % questions.size();
            }
            question& asked = questions[place];
            lane_partition& partition = *asked.partition;
            if (!answers(topic, reply, partition) || !asked.still_stands()) {
                continue;
            }
            if (reply.error_code != kafka::error_code::none) {
                take_failure(asked, kafka::to_error(reply.error_code));
                continue;
            }
            if (reply.preferred_read_replica >= 0) {
                take_detour(partition, reply.preferred_read_replica);
            }
            const std::int64_t stable =
                reply.last_stable_offset < 0 ? reply.high_watermark : reply.last_stable_offset;
            // A follower's ends can be of any age, and would make the lag read too low. The surveyor asks the
            // leader.
            if (!asked.is_of_follower) {
                partition.lag.observe({heard.as_of, {stable}, {reply.high_watermark}});
            }
            const std::size_t queued = partition.pipe.queue().size();
            take_records(asked, reply, fetch_budget::lease::tie(share, reply.records));
            batches += partition.pipe.queue().size() - queued;
            asked.served = partition.pipe.queue().fetch_position() != asked.offset;
        }
    }
    share->fill(bytes + batches * batch_queue::overhead_per_batch);
    return bytes;
}

void fetcher::take_records(const question& asked, const fetch::response_partition& reply,
                           const shared_bytes& records) {
    lane_partition& partition = *asked.partition;
    batch_queue& queue = partition.pipe.queue();
    const source_offset before = queue.fetch_position();
    const bool is_next = !partition.term.in_transaction && queue.empty();

    const result<> accepted =
        queue.accept(records, kafka::filter_for(reply), lane_.origins.returning(), partition.refill_end);
    if (queue.fetch_position() != before) {
        partition.lag.observe_fetch(queue.fetch_position() - before, records.size());
        if (const auto timestamp = queue.first_timestamp(); timestamp && is_next) {
            partition.lag.observe_next_record(*timestamp);
        }
        if (const std::int64_t newest = queue.last_timestamp(); newest >= 0) {
            const std::int64_t age = std::max<std::int64_t>(to_millis(lane_.loop().wall_now()) - newest, 0);
            partition.age_at_read.add(lane_.loop().now(), static_cast<double>(age));
        }
        lane_.mark_ready(partition);
    }
    if (!accepted && asked.is_of_follower) {
        return shun_followers(accepted.error());
    }
    if (!accepted) {
        lane_.halt_at_damage(partition, queue.fetch_position(), accepted.error());
        return;
    }

    partition.failing_since.reset();
    if (!partition.halted) {
        partition.pauses.reset();
        return;
    }
    const cause why = partition.halted->shown.why;
    const std::optional<source_ends>& ends = partition.lag.ends();
    const bool nothing_to_write = queue.empty() && ends && queue.fetch_position() >= ends->last_stable;
    if (why == cause::source_denied || why == cause::source_offline || nothing_to_write) {
        lane_.clear_halt(partition);
    }
}

void fetcher::take_failure(const question& asked, const error& why) {
    lane_partition& partition = *asked.partition;
    if (asked.is_of_follower) {
        shun_followers(why);  // Only the leader's word can halt a partition.
    } else if (kafka::code_of(why) == kafka::error_code::corrupt_message) {
        lane_.halt_at_damage(partition, partition.pipe.queue().fetch_position(), why);
    } else {
        lane_.source_failed(partition, why);
    }
}

void fetcher::take_detour(lane_partition& partition, kafka::node_id follower) {
    if (lane_.loop().now() >= followers_shunned_until_ && follower != partition.term.source.leader) {
        partition.term.nearby = {follower, lane_.loop().now() + detour_time};
        lane_.routes_changed.notify_all();
    }
}

void fetcher::end_old_detours(const channel& from) {
    for (lane_partition* partition : from.partitions) {
        if (std::optional<detour>& nearby = partition->term.nearby;
            nearby && nearby->until <= lane_.loop().now()) {
            nearby.reset();
            lane_.routes_changed.notify_all();
        }
    }
}

void fetcher::shun_followers(const error& why) {
    log::debug("reading from the leaders for a while, since a follower failed: {}", why.message);
    followers_shunned_until_ = lane_.loop().now() + detour_time;
    for (auto& [name, partition] : lane_.partitions) {
        partition.term.nearby.reset();
    }
    lane_.routes_changed.notify_all();
}

fetch_budget& fetcher::budget_of(const channel& from) const {
    return from.has_priority ? lane_.priority_budget : lane_.budget;
}

void fetcher::adapt(channel& from, std::size_t received) const {
    const std::size_t fair_share = std::max<std::size_t>(lane_.budget.limit() / (2 * channels_.size()), kib);
    const std::size_t least = std::min(idle_reply_bytes, fair_share);
    const std::size_t most = std::max(std::min(busy_reply_bytes_max, lane_.budget.limit() / 4), least);
    from.reply_bytes = std::clamp(4 * received, least, most);
    if (lane_.plan->bandwidth) {
        from.reply_bytes =
            std::min(from.reply_bytes, std::max(lane_.plan->bandwidth->reply_bytes_max(), kib));
    }
}

}  // namespace ferry::replicator
