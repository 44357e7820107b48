#include "replicator/flow/news_desk.hpp"

#include <algorithm>

#include "kafka/client/leader_queries.hpp"
#include "replicator/status/pacing.hpp"

namespace ferry::replicator {
namespace {

constexpr duration news_round = 500ms;
constexpr pacing own_news_pace{news_round, 250, 5s};
constexpr pacing lone_news_pace{news_round, 100, 120s};
// A large report is posted less often, but often enough that no lane seems silent.
constexpr std::size_t posted_bytes_per_second = 64 * kib;
constexpr duration post_interval_min = 900ms;
constexpr duration post_interval_max = 10s;
constexpr duration board_trim_interval = 1min;

}  // namespace

news_desk::news_desk(environment& env, const flow_settings& flow, lane_set& lanes, const membership& member)
    : loop_{env.loop},
      flow_{flow},
      lanes_{lanes},
      member_{member},
      target_{env, flow.target},
      board_{target_, flow.journal_topic} {}

task<> news_desk::run() {
    instant heard_at;
    for (std::size_t partitions = 0;;) {
        const result<> outcome = member_.has_company() ? co_await exchange() : result<>{};
        problem_ = outcome ? std::nullopt : std::optional{outcome.error()};
        const instant began = loop_.now();
        if (began >= heard_at + (member_.has_company() ? own_news_pace : lone_news_pace).among(partitions)) {
            bulletin own = co_await own_lanes();
            heard_at = began;
            partitions = partitions_in(own.lanes);
            // It stands for a lane that is handed over, until the new holder reports.
            news_.hear(std::move(own), began, lanes_.count());
        }
        co_await loop_.sleep_until(began + news_round);
    }
}

task<bulletin> news_desk::own_lanes() {
    bulletin own{.instance = member_.instance_name()};
    if (!member_.may_be_replaced()) {
        own.lanes = co_await lanes_.reports();
        own.groups = co_await lanes_.groups();
    }
    co_return own;
}

task<result<>> news_desk::exchange() {
    if (problem_ || target_.view().topic(flow_.journal_topic) == nullptr) {
        CO_TRY(co_await target_.refresh({flow_.journal_topic}));
    }
    CO_TRY_ASSIGN(const auto postings, co_await board_.read());
    for (const checkpoint::posting& posting : postings) {
        if (std::optional<bulletin> news = decode_bulletin(posting.content)) {
            news_.hear(*std::move(news), posting.written_after, lanes_.count());
        }
    }
    if (loop_.now() < next_post_) {
        co_return {};
    }
    // Readers date a report by its arrival, so it is taken last, and not posted by an instance that has
    // stalled.
    const bulletin own = co_await own_lanes();
    if (own.lanes.empty() || member_.may_be_replaced()) {
        co_return {};
    }
    std::string content = encode_bulletin(own);
    const std::chrono::seconds pause{content.size() / posted_bytes_per_second};
    next_post_ = loop_.now() + (can_trim_ ? std::clamp<duration>(pause, post_interval_min, post_interval_max)
                                          : post_interval_max);
    CO_TRY(co_await board_.post(std::move(content)));
    co_await trim_if_due();
    co_return {};
}

task<> news_desk::trim_if_due() {
    if (loop_.now() >= next_trim_) {
        next_trim_ = loop_.now() + board_trim_interval;
        const result<> trimmed = co_await board_.trim();
        can_trim_ = trimmed || !kafka::is_withheld(trimmed.error());
    }
}

task<bulletin> news_desk::whole_flow() {
    bulletin own = co_await own_lanes();
    co_return news_.complete(std::move(own), loop_.now(), lanes_.count());
}

std::vector<std::string> news_desk::notices() const {
    std::vector<std::string> all;
    if (problem_) {
        all.push_back(fmt::format("{}: {}. What this instance says of the others' lanes is growing old.",
                                  target_.alias(), problem_->message));
    }
    if (!can_trim_) {
        all.push_back(fmt::format(
            "{}: the instances' reports cannot be trimmed from {}, so they are posted only every {:.0f} s. "
            "Trimming takes the DeleteRecords API, and Delete on that topic.",
            target_.alias(), flow_.journal_topic, to_seconds(post_interval_max)));
    }
    return all;
}

}  // namespace ferry::replicator
