#include "replicator/lane/target/batch_sender.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "replicator/lane/history/inspector.hpp"

namespace ferry::replicator {
namespace {

namespace produce = kafka::wire::produce;

// Channel 0 is for short requests, which must not queue behind data.
constexpr int produce_channel = 1;
// A request is closed once it has this much, far below a broker's limit of 100 MiB.
constexpr std::size_t request_bytes_goal = 4 * mib;
// How long a transaction waits for a new leader before it gives up.
constexpr duration resend_patience = 10s;
// Kafka's default, for a target that does not tell its own.
constexpr std::int32_t assumed_batch_bytes_max = 1'048'588;

std::optional<std::int32_t> size_limit_of(const lane_partition& partition) {
    return partition.topic != nullptr ? partition.topic->max_message_bytes : std::nullopt;
}

bool by_target_name(const lane_partition* left, const lane_partition* right) {
    return left->target < right->target;
}

std::string_view remedy_for(kafka::error_code code) {
    switch (code) {
        case kafka::error_code::message_too_large: return "Raise max.message.bytes on that topic";
        case kafka::error_code::record_list_too_large: return "Raise segment.bytes on that topic";
        case kafka::error_code::invalid_timestamp:
            return "Raise message.timestamp.before.max.ms and message.timestamp.after.max.ms on that topic "
                   "(message.timestamp.difference.max.ms before Kafka 3.6)";
        case kafka::error_code::invalid_record:
            return "Change the setting that forbids it, such as cleanup.policy=compact for a record without "
                   "a key";
        default: return "Look for the reason in the broker's log, and remove it";
    }
}

}  // namespace

task<result<>> batch_sender::run() {
    for (bool first_round = !lane_.stopping;; first_round = false) {
        if (first_round || is_open()) {
            CO_TRY(co_await take_in_ready());
        }
        if (!leaderless_.empty() && feeding_.empty() && !failure_) {
            CO_TRY(co_await find_new_leaders());
        }
        if (failure_) {
            co_return fail(*failure_);
        }
        start_feeding();
        if (feeding_.empty() && leaderless_.empty() && (!is_open() || members_.empty())) {
            co_return {};
        }
        if (is_open() && (leaderless_.empty() || !feeding_.empty())) {
            co_await lane_.work_arrived.wait_until(deadline_);
        } else if (!feeding_.empty()) {
            co_await lane_.work_arrived.wait();
        }
    }
}

task<result<>> batch_sender::take_in_ready() {
    // More can arrive while partitions are being added, and nothing would say so again.
    for (bool more = true; more; more = more && is_open()) {
        std::vector<lane_partition*> newcomers;
        std::erase_if(lane_.ready, [&](lane_partition* partition) {
            partition_term& term = partition->term;
            if (!term.in_transaction && partition->halted.has_value() != (crew_ == crew::halted)) {
                return false;
            }
            term.listed_ready = false;
            if (!std::exchange(term.in_transaction, true)) {
                members_.push_back(partition);
            }
            if (!term.added && !term.drop_unsent && !term.awaits_schemas &&
                !partition->pipe.queue().empty()) {
                newcomers.push_back(partition);
            }
            return true;
        });
        more = !newcomers.empty();
        CO_TRY(co_await add_to_transaction(co_await keep_reachable(std::move(newcomers))));
        start_feeding();
    }
    co_return {};
}

// Kafka cannot end a transaction that has an offline partition, so none is added that is known to be.
task<std::vector<lane_partition*>> batch_sender::keep_reachable(std::vector<lane_partition*> partitions) {
    std::map<kafka::node_id, result<std::shared_ptr<kafka::connection>>> links;
    std::vector<lane_partition*> reachable;
    for (lane_partition* partition : partitions) {
        const route target = route::to(lane_.target.view(), partition->target);
        if (target != partition->term.target || !check_writable(lane_, *partition)) {
            lane_.doubt_target(*partition);
            continue;
        }
        if (!links.contains(target.leader)) {
            links.emplace(target.leader, co_await lane_.target.link_to(target.leader, produce_channel));
        }
        if (const auto& link = links.at(target.leader)) {
            reachable.push_back(partition);
        } else {
            lane_.target_failed(*partition, link.error());
        }
    }
    co_return reachable;
}

task<result<>> batch_sender::add_to_transaction(std::vector<lane_partition*> partitions) {
    const kafka::topic_partition& journal = lane_.journal.journal();
    while (!partitions.empty()) {
        std::vector<kafka::topic_partition> names;
        if (added_.empty()) {
            names.push_back(journal);
        }
        for (const lane_partition* partition : partitions) {
            names.push_back(partition->target);
        }
        CO_TRY_ASSIGN(const auto to_blame, co_await lane_.producer.add(std::move(names)));
        if (to_blame.contains(journal)) {
            co_return fail(to_blame.at(journal).within(journal.text()));
        }
        if (to_blame.empty()) {
            break;
        }
        std::erase_if(partitions, [&](lane_partition* partition) {
            const auto blame = to_blame.find(partition->target);
            if (blame != to_blame.end()) {
                lane_.target_failed(*partition, blame->second);
            }
            return blame != to_blame.end();
        });
    }
    for (lane_partition* partition : partitions) {
        partition->term.added = true;
        added_.push_back(partition);
        route_to_leader(*partition);
    }
    co_return {};
}

void batch_sender::route_to_leader(lane_partition& partition) {
    leader_work& work = leaders_[partition.term.target.leader];
    work.partitions.push_back(&partition);
    work.had_turn = false;
}

task<result<>> batch_sender::find_new_leaders() {
    resend_deadline_ = resend_deadline_.value_or(lane_.loop().now() + resend_patience);
    if (lane_.loop().now() >= *resend_deadline_) {
        for (const auto& [partition, why] : leaderless_) {
            lane_.target_failed(*partition, why);
        }
        co_return fail(leaderless_.begin()->second.within(leaderless_.begin()->first->target.text()));
    }
    co_await lane_.loop().sleep_for(resend_pauses_.next(lane_.env.random));
    std::set<std::string> topics;
    for (const auto& [partition, why] : leaderless_) {
        topics.insert(partition->target.topic);
    }
    CO_TRY(co_await lane_.target.refresh({topics.begin(), topics.end()}));

    for (auto entry = leaderless_.begin(); entry != leaderless_.end();) {
        lane_partition& partition = *entry->first;
        const route found = route::to(lane_.target.view(), partition.target);
        if (lane_.target.view().partition(partition.target) == nullptr ||
            found.topic_id != partition.term.target.topic_id) {
            co_return fail(error_kind::not_found, "{} was deleted", partition.target.topic);
        }
        if (found.leader == kafka::no_node) {
            ++entry;
            continue;
        }
        // The epoch stays as it was verified, so the partition is inspected after this transaction.
        partition.term.target.leader = found.leader;
        route_to_leader(partition);
        entry = leaderless_.erase(entry);
    }
    co_return {};
}

bool batch_sender::has_batch(const lane_partition& partition, const leader_work& work) const {
    const bool takes_new = !partition.term.drop_unsent && !partition.term.awaits_schemas &&
                           (!work.had_turn || is_open()) && leaderless_.empty();
    return partition.pipe.can_send() && (takes_new || partition.pipe.owes_resend());
}

void batch_sender::start_feeding() {
    for (auto& [leader, work] : leaders_) {
        const auto wants_to_send = [&](const lane_partition* partition) {
            return has_batch(*partition, work);
        };
        if (!work.feeding && !failure_ && std::ranges::any_of(work.partitions, wants_to_send)) {
            work.feeding = true;
            feeding_.spawn(feed(leader, work));
        }
    }
}

task<> batch_sender::feed(kafka::node_id leader, leader_work& work) {
    if (const result<> outcome = co_await exchange(leader, work); !outcome && !failure_) {
        failure_ = outcome.error();
    }
    work.feeding = false;
    lane_.work_arrived.notify_all();
}

// One connection carries all that is in flight to a leader, which keeps each partition's batches in order.
task<result<>> batch_sender::exchange(kafka::node_id leader, leader_work& work) {
    CO_TRY_ASSIGN(const auto link, co_await lane_.target.link_to(leader, produce_channel));
    std::deque<request_in_flight> in_flight;
    while (true) {
        while (in_flight.size() < batches_in_flight_max) {
            produce::request request{.transactional_id = lane_.producer.transactional_id(),
                                     .acks = -1,
                                     .timeout_ms = lane_.target.broker_timeout_ms()};
            std::vector<lane_partition*> partitions = fill(request, work);
            if (partitions.empty()) {
                break;
            }
            CO_TRY_ASSIGN(auto ticket, link->submit(request));
            in_flight.push_back({std::move(ticket), std::move(partitions)});
            // Lets the request go out while the next one is being made.
            co_await lane_.loop().yield();
        }
        work.had_turn = true;
        if (in_flight.empty()) {
            co_return {};
        }
        CO_TRY_ASSIGN(const auto reply, co_await link->reply_to<produce::request>(in_flight.front().ticket));
        lane_.meters().count_throttle(throttler::target, std::chrono::milliseconds{reply.throttle_time_ms});
        CO_TRY(take_reply(reply, in_flight.front().partitions));
        in_flight.pop_front();
        std::erase_if(work.partitions, [this](lane_partition* other) { return leaderless_.contains(other); });
    }
}

// Gives the partitions that it took a batch from, by name.
std::vector<lane_partition*> batch_sender::fill(produce::request& request, leader_work& work) {
    std::vector<std::pair<lane_partition*, shared_bytes>> batches;
    std::size_t bytes = 0;
    for (std::size_t tried = 0; tried < work.partitions.size() && bytes < request_bytes_goal; ++tried) {
        lane_partition& partition = *work.partitions[work.next_partition++ % work.partitions.size()];
        if (!has_batch(partition, work)) {
            continue;
        }
        const auto limit =
            static_cast<std::size_t>(size_limit_of(partition).value_or(assumed_batch_bytes_max));
        auto batch = partition.pipe.send(lane_.reencoder, limit, lane_.producer.stamp(0));
        if (!batch) {
            lane_.meet_obstacle(partition, batch.error());
        } else if (*batch) {
            bytes += (*batch)->size();
            batches.emplace_back(&partition, std::move(**batch));
        }
    }
    std::ranges::sort(batches, by_target_name, [](const auto& entry) { return entry.first; });

    std::vector<lane_partition*> partitions;
    for (auto& [partition, batch] : batches) {
        kafka::entry_for(request.topic_data, partition->target.topic, &produce::request_topic::name)
            .partition_data.push_back({partition->target.partition, std::move(batch)});
        partitions.push_back(partition);
    }
    return partitions;
}

result<> batch_sender::take_reply(const produce::response& reply, const std::vector<lane_partition*>& sent) {
    std::map<std::pair<std::string_view, std::int32_t>, const produce::response_partition*> outcomes;
    for (const produce::response_topic& topic : reply.responses) {
        for (const produce::response_partition& outcome : topic.partition_responses) {
            outcomes[{topic.name, outcome.index}] = &outcome;
        }
    }
    for (lane_partition* partition : sent) {
        const auto found = outcomes.find({partition->target.topic, partition->target.partition});
        if (found == outcomes.end()) {
            return fail(error_kind::malformed, "a reply omits {}", partition->target.text());
        }
        const produce::response_partition& outcome = *found->second;
        if (outcome.error_code == kafka::error_code::none && outcome.log_append_time_ms >= 0) {
            lane_.halt_for_append_time(*partition);
            return fail(error_kind::refused, "{} replaced the records' timestamps", partition->target.text());
        }
        const std::optional<setback> trouble =
            outcome.error_code == kafka::error_code::none
                ? partition->pipe.acknowledge({outcome.base_offset})
                : partition->pipe.reject(
                      kafka::to_error(outcome.error_code, outcome.error_message.value_or("")));
        if (trouble) {
            TRY(take_setback(*partition, *trouble));
        } else if (partition->halted && partition->pipe.queue().position() > partition->halted->position) {
            lane_.clear_halt(*partition);
        }
    }
    return {};
}

result<> batch_sender::take_setback(lane_partition& partition, const setback& what) {
    switch (what.next) {
        case setback::step::resend: leaderless_.insert_or_assign(&partition, what.why); break;
        case setback::step::split: break;
        case setback::step::halt: halt_for(partition, what); break;
        case setback::step::recover:
            if (what.blames_partition) {
                halt_for(partition, what);
            }
            return fail(what.why.within(partition.target.text()));
    }
    return {};
}

void batch_sender::halt_for(lane_partition& partition, const setback& what) {
    if (what.why.kind == error_kind::denied) {
        lane_.target_failed(partition, what.why);
        return;
    }
    const kafka::error_code code = kafka::code_of(what.why);
    const std::optional<std::int32_t> limit = size_limit_of(partition);
    const bool is_over_limit = limit && std::cmp_greater(what.batch_bytes, *limit);
    lane_.doubt_target(partition);
    lane_.halt_at_record(
        partition, cause::record_refused, what.first_offset,
        fmt::format("{} refuses the record at offset {} for {}: {}. It takes {} bytes{}. This partition is "
                    "halted. {}; copying then goes on by itself.",
                    lane_.flow.target.alias, what.first_offset.value, partition.target.topic,
                    what.why.message, what.batch_bytes,
                    is_over_limit ? fmt::format(", and the limit is {}", *limit) : "", remedy_for(code)));
}

}  // namespace ferry::replicator
