#include "broker/cluster/replica_fetcher.hpp"

#include "base/log.hpp"

namespace ferry::broker {
namespace {

namespace fetch_wire = kafka::wire::fetch;

constexpr duration long_poll = 500ms;
// After a failure. Mostly, one of the two brokers has yet to hear of a new leader.
constexpr duration fetch_pause = 50ms;

fetched_partition to_answer(fetch_wire::response_partition& reply) {
    fetched_partition answer{
        .code = reply.error_code,
        .offsets = {reply.log_start_offset, reply.last_stable_offset, reply.high_watermark},
        .records = std::move(reply.records)};
    if (reply.diverging_epoch.end_offset >= 0) {
        answer.diverges_at = {reply.diverging_epoch.epoch, reply.diverging_epoch.end_offset};
    }
    return answer;
}

}  // namespace

replica_fetcher::replica_fetcher(event_loop& loop, peer_post& post, follower_identity self,
                                 std::int32_t leader)
    : loop_{loop}, post_{post}, self_{self}, leader_{leader}, running_{loop} {
    running_.spawn(run());
}

void replica_fetcher::follow(partition_list replicas) {
    const std::set known(replicas_.begin(), replicas_.end());
    const bool has_new =
        !std::ranges::all_of(replicas, [&](const auto& each) { return known.contains(each); });
    replicas_ = std::move(replicas);
    if (has_new && std::exchange(is_waiting_, false)) {
        // Or the first writes to the new partitions would wait for the end of a long poll.
        link_->close({error_kind::refused, "there are new partitions to ask for"});
    }
}

replica_fetcher::question_list replica_fetcher::prepare_questions() {
    std::erase_if(paused_until_, [&](const auto& entry) { return entry.second <= loop_.now(); });
    question_list questions;
    // A reply has a limit, so each partition must get to be first.
    ++turn_;
    for (std::size_t i = 0; i < replicas_.size(); ++i) {
        const std::shared_ptr<partition>& replica = replicas_[(turn_ + i) % replicas_.size()];
        const std::optional<fetch_position> position = replica->next_fetch();
        if (position && replica->followed_leader() == leader_ && !paused_until_.contains(replica->key())) {
            questions.push_back({replica, *position});
        }
    }
    return questions;
}

fetch_wire::request replica_fetcher::to_request(const question_list& questions) const {
    const duration wait = questions.size() < replicas_.size() ? fetch_pause : long_poll;
    fetch_wire::request request{.replica_state = {self_.id, self_.broker_epoch},
                                .max_wait_ms = static_cast<std::int32_t>(to_millis(wait)),
                                .min_bytes = 1,
                                .max_bytes = reply_bytes_max};
    for (const auto& [replica, position] : questions) {
        if (request.topics.empty() || request.topics.back().topic_id != position.key.topic_id) {
            request.topics.push_back({.topic_id = position.key.topic_id});
        }
        request.topics.back().partitions.push_back({.partition = position.key.index,
                                                    .current_leader_epoch = position.leader_epoch,
                                                    .fetch_offset = position.offset,
                                                    .last_fetched_epoch = position.last_fetched_epoch,
                                                    .log_start_offset = position.start_offset,
                                                    .partition_max_bytes = partition_bytes_max,
                                                    .high_watermark = position.high_watermark});
    }
    return request;
}

task<result<>> replica_fetcher::fetch_once() {
    if (!link_ || !link_->is_open()) {
        CO_TRY_ASSIGN(link_, co_await post_.dial(leader_));
    }
    question_list questions = prepare_questions();
    if (questions.empty()) {
        co_await loop_.sleep_for(fetch_pause);
        co_return {};
    }
    is_waiting_ = true;
    auto reply = co_await link_->send(to_request(questions), {.broker_wait = long_poll});
    if (!std::exchange(is_waiting_, false) && !reply) {
        co_return {};
    }
    CO_TRY(reply);

    // Without a session, the answers come in the order of the questions.
    task_group copying{loop_};
    auto asked = questions.begin();
    for (auto& topic : reply->responses) {
        for (auto& each : topic.partitions) {
            if (asked == questions.end() ||
                asked->replica->key() != partition_key{topic.topic_id, each.partition_index}) {
                co_return fail(error_kind::malformed, "the reply is not about what was asked");
            }
            const bool is_idle = each.error_code == error_code::none && each.records.empty() &&
                                 each.diverging_epoch.end_offset < 0 &&
                                 each.log_start_offset <= asked->position.start_offset;
            task<> work = copy(std::move(*asked++), to_answer(each));
            if (is_idle) {
                co_await work;
            } else {
                copying.spawn(std::move(work));
            }
        }
    }
    co_await copying.join();
    co_return asked == questions.end() ? result<>{}
                                       : fail(error_kind::refused, "{}", name_of(reply->error_code));
}

task<> replica_fetcher::copy(question asked, fetched_partition answer) {
    const bool is_passing =
        kafka::is_retriable(answer.code) && answer.code != error_code::kafka_storage_error;
    const result<> copied = co_await asked.replica->copy(asked.position, std::move(answer));
    const partition_key key = asked.replica->key();
    if (copied) {
        in_trouble_.erase(key);
        co_return;
    }
    paused_until_[key] = loop_.now() + (is_passing ? fetch_pause : long_poll);
    if (!is_passing && in_trouble_.insert(key).second) {
        log::warning("{}: cannot copy from broker {}, and will keep trying: {}", asked.replica->name().text(),
                     leader_, copied.error().message);
    }
}

task<> replica_fetcher::run() {
    while (true) {
        if (const result<> fetched = co_await fetch_once(); !fetched) {
            // The post reports a node that cannot be reached.
            log::debug("cannot fetch from broker {}: {}", leader_, fetched.error().message);
            link_.reset();
            co_await loop_.sleep_for(2 * fetch_pause);
        }
    }
}

}  // namespace ferry::broker
