#include "replicator/lane/source/intake.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/planted_bugs.hpp"

namespace ferry::replicator {
namespace {

// A follower that has fallen out of sync just has nothing new, so the leader is asked again this often. After
// a follower has failed, all is read from the leaders for as long.
constexpr duration detour_time = 10s;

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
kafka::wire::metadata::request identity_check_for(const intake::errand& way) {
    kafka::wire::metadata::request request{.allow_auto_topic_creation = false};
    for (const auto& [id, name] : *way.topics) {
        if (id.known()) {
            request.topics->push_back({.name = name});
        }
    }
    return request;
}

}  // namespace

task<result<intake::answer>> intake::ask(fetch::request request, errand way) {
    const std::chrono::milliseconds wait{request.max_wait_ms};
    request.min_bytes = 1;
    request.isolation_level =
        std::to_underlying(is_planted(bug::read_uncommitted) ? kafka::isolation::read_uncommitted
                                                             : kafka::isolation::read_committed);
    if (lane_.loop().now() >= followers_shunned_until_) {
        request.rack_id = lane_.source.settings().rack;
    }
    kafka::call_options options{.broker_wait = wait};
    options.admit = [share = way.share, may_borrow = way.may_borrow](std::size_t bytes) {
        return share->make_room(bytes, may_borrow);
    };
    if (!way.topics->empty() && !way.topics->begin()->first.known()) {
        options.version_max = kafka::last_fetch_version_by_name;
    }

    CO_TRY_ASSIGN(const auto link, co_await lane_.source.link_to(way.broker, way.channel));
    const instant began = lane_.loop().now();
    answer heard{.as_of = lane_.loop().wall_now(), .round_trip = link->round_trip()};
    CO_TRY_ASSIGN(const auto sent, link->submit(request, options));
    kafka::connection::ticket identities;
    if (sent->version <= kafka::last_fetch_version_by_name) {
        CO_TRY_ASSIGN(identities, link->submit(identity_check_for(way)));
    }
    CO_TRY_ASSIGN(heard.reply, co_await link->reply_to<fetch::request>(sent));
    heard.took = lane_.loop().now() - began;
    lane_.meters().count_throttle(throttler::source, std::chrono::milliseconds{heard.reply.throttle_time_ms});
    if (identities) {
        CO_TRY(co_await check_identities(*link, identities, way));
    }
    if (heard.took >= wait && is_end_of_wait(heard.reply)) {
        heard.as_of = std::min(heard.as_of + wait, lane_.loop().wall_now());
    }
    for (const fetch::response_topic& topic : heard.reply.responses) {
        for (const fetch::response_partition& entry : topic.partitions) {
            heard.record_bytes += entry.records.size();
        }
    }
    CO_TRY(co_await lane_.origins.account_for(heard.reply, lane_.plan->target_cluster_id));
    co_return heard;
}

task<result<>> intake::check_identities(kafka::connection& link, kafka::connection::ticket metadata,
                                        const errand& way) {
    CO_TRY_ASSIGN(const auto reply,
                  co_await link.reply_to<kafka::wire::metadata::request>(std::move(metadata)));
    kafka::cluster_view seen;
    CO_TRY(seen.apply(reply, true));
    for (const auto& [expected, name] : *way.topics) {
        if (!expected.known() || (seen.topic(name) != nullptr && seen.topic(name)->id == expected)) {
            continue;
        }
        for (auto each = lane_.partitions.lower_bound({name});
             each != lane_.partitions.end() && each->first.topic == name; ++each) {
            if (each->second.term.verified && each->second.term.source.topic_id == expected) {
                lane_.doubt_source(each->second);
            }
        }
    }
    co_return {};
}

bool intake::take_news(const claim& held, const fetch::response_partition& reply, wall_time as_of) {
    lane_partition& partition = *held.partition;
    if (reply.error_code != kafka::error_code::none) {
        take_failure(held, kafka::to_error(reply.error_code));
        return false;
    }
    // A follower's ends can be of any age, and would make the lag read too low. The surveyor asks the leader.
    if (!partition.term.nearby) {
        partition.lag.observe({as_of, stable_end_in(reply), {reply.high_watermark}});
    }
    if (reply.preferred_read_replica >= 0) {
        take_detour(partition, reply.preferred_read_replica);
    }
    return held.stands();
}

void intake::take_records(const claim& held, const fetch::response_partition& reply,
                          const shared_lease& share) {
    lane_partition& partition = *held.partition;
    batch_queue& queue = partition.pipe.queue();
    const source_offset before = queue.fetch_position();
    const std::size_t queued = queue.size();
    const bool is_next = !partition.term.in_transaction && queue.empty();
    const result<> accepted =
        queue.accept(fetch_budget::lease::tie(share, reply.records), kafka::filter_for(reply),
                     lane_.origins.returning(), partition.refill_end);
    share->queue((queue.size() - queued) * batch_queue::overhead_per_batch);
    if (queue.fetch_position() != before) {
        partition.lag.observe_fetch(queue.fetch_position() - before, reply.records.size());
        if (const auto timestamp = queue.first_timestamp(); timestamp && is_next) {
            partition.lag.observe_next_record(*timestamp);
        }
        if (const std::int64_t newest = queue.last_timestamp(); newest >= 0) {
            const std::int64_t age = std::max<std::int64_t>(to_millis(lane_.loop().wall_now()) - newest, 0);
            partition.age_at_read.add(lane_.loop().now(), static_cast<double>(age));
        }
        lane_.mark_ready(partition);
    }
    if (!accepted && partition.term.nearby) {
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
    const std::optional<source_ends> ends = partition.lag.ends();
    const bool nothing_to_write = queue.empty() && ends && queue.fetch_position() >= ends->last_stable;
    if (why == cause::source_denied || why == cause::source_offline || nothing_to_write) {
        lane_.clear_halt(partition);
    }
}

void intake::take_failure(const claim& held, const error& why) {
    lane_partition& partition = *held.partition;
    if (partition.term.nearby) {
        shun_followers(why);  // Only the leader's word can halt a partition.
    } else if (kafka::code_of(why) == kafka::error_code::corrupt_message ||
               why.kind == error_kind::too_large) {
        lane_.halt_at_damage(partition, held.position(), why);
    } else {
        lane_.source_failed(partition, why);
    }
}

void intake::take_detour(lane_partition& partition, kafka::node_id follower) {
    if (lane_.loop().now() >= followers_shunned_until_ && follower != partition.term.source.leader) {
        reroute(partition, detour{follower, lane_.loop().now() + detour_time});
    }
}

void intake::end_old_detours() {
    for (auto& [name, partition] : lane_.partitions) {
        if (partition.term.nearby && partition.term.nearby->until <= lane_.loop().now()) {
            reroute(partition, std::nullopt);
        }
    }
}

void intake::shun_followers(const error& why) {
    log::debug("reading from the leaders for a while, since a follower failed: {}", why.message);
    followers_shunned_until_ = lane_.loop().now() + detour_time;
    for (auto& [name, partition] : lane_.partitions) {
        if (partition.term.nearby) {
            reroute(partition, std::nullopt);
        }
    }
}

void intake::reroute(lane_partition& partition, std::optional<detour> nearby) {
    partition.lag.end_trust();
    partition.term.nearby = nearby;
    partition.term.claim = 0;
    lane_.routes_changed.notify_all();
}

}  // namespace ferry::replicator
