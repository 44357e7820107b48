#include "replicator/lane/target/recovery.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/planted_bugs.hpp"
#include "kafka/client/log_access.hpp"

namespace ferry::replicator {
namespace {

enum class fate : std::uint8_t { committed, aborted, undecided };

task<result<fate>> fate_of_record(lane_context& lane, const kafka::topic_partition& name, target_offset at) {
    kafka::cluster& target = lane.target;
    CO_TRY(co_await target.refresh({name.topic}));
    if (target.view().topic(name.topic) == nullptr) {
        co_return fate::undecided;
    }
    const auto page = co_await kafka::read_page(target, name, at.value);
    if (!page && kafka::code_of(page.error()) == kafka::error_code::offset_out_of_range) {
        co_return fate::undecided;
    }
    if (!page) {
        co_return fail(page.error().within(name.text()));
    }
    if (page->last_stable_offset <= at.value) {
        const auto answers = co_await kafka::describe_producers(target, {name});
        CO_TRY_ASSIGN(const auto producers, answers.at(name));
        if (!open_transaction_of(lane.producer.id(), producers)) {
            co_return fail(error_kind::in_use, "another producer's open transaction in {} hides the outcome",
                           name.text());
        }
        co_return fate::undecided;
    }
    const bool is_visible = !page->batches.empty() && page->batches.front().base_offset <= at.value;
    co_return is_visible ? fate::committed : fate::aborted;
}

// The journal cannot say what became of its own open entry, but the data that the entry describes can. If no
// marker arrived anywhere, either outcome is consistent.
task<result<bool>> was_committed(lane_context& lane, const checkpoint::journal_entry& entry) {
    std::vector<std::pair<kafka::topic_partition, target_offset>> witnesses;
    for (const auto& [number, progress] : entry.progress) {
        if (!progress.runs.empty()) {
            witnesses.emplace_back(lane.state().partitions().at(number).target(),
                                   progress.runs.back().target_end() + -1);
        }
    }
    if (entry.letters) {
        witnesses.push_back({{lane.flow.dead_letters.topic, entry.letters->partition}, entry.letters->first});
    }
    result<bool> verdict_so_far = false;
    for (const auto& [name, offset] : witnesses) {
        const result<fate> found = co_await fate_of_record(lane, name, offset);
        if (!found) {
            verdict_so_far = fail(found.error());
        } else if (*found != fate::undecided) {
            co_return *found == fate::committed;
        }
    }
    co_return verdict_so_far;
}

// InitProducerId has ended this id's transaction, so one that is still open in the journal lost its marker.
task<result<>> end_open_entry(lane_context& lane, std::int64_t stable, std::int64_t end) {
    const kafka::topic_partition& journal = lane.journal.journal();
    const auto answers = co_await kafka::describe_producers(lane.target, {journal});
    CO_TRY_ASSIGN(const auto producers, answers.at(journal));
    const auto opener = std::ranges::find(producers, stable, &kafka::active_producer::open_since);
    if (!lane.producer.transactional_id() || opener == producers.end() || opener->id != lane.producer.id()) {
        co_return fail(error_kind::in_use, "another producer has had a transaction open since offset {}",
                       stable);
    }

    checkpoint::journal_entry open;
    checkpoint::entry_chain ahead = lane.chain;
    const auto keep_first = [&](const checkpoint::lane_state& /*before*/,
                                const checkpoint::chain_link& link) {
        open = link.entry;
        return false;
    };
    CO_TRY(co_await lane.journal.replay(ahead, stable, end, keep_first, kafka::isolation::read_uncommitted));
    CO_TRY_ASSIGN(const bool committed, co_await was_committed(lane, open));
    log::warning("{}: {} lost the marker of the transaction at offset {} of {}. Ferry {} it again.",
                 lane.flow.name, lane.flow.target.alias, stable, journal.text(),
                 committed ? "commits" : "aborts");
    CO_TRY_ASSIGN(const auto to_blame, co_await lane.producer.add({journal}));
    if (!to_blame.empty()) {
        co_return fail(to_blame.begin()->second);
    }
    // Otherwise the next epoch aborts it.
    if (committed) {
        CO_TRY(co_await lane.producer.commit());
    }
    co_return fail(error_kind::in_use, "a transaction that was left open is being ended");
}

task<result<>> read_journal(lane_context& lane) {
    if (is_planted(bug::resend_as_new_batch) && !lane.chain.empty()) {
        co_return {};
    }
    const kafka::topic_partition& journal = lane.journal.journal();
    CO_TRY_ASSIGN(const std::int64_t end,
                  co_await kafka::list_offset(lane.target, journal, kafka::latest_offset,
                                              kafka::isolation::read_uncommitted));
    CO_TRY_ASSIGN(const std::int64_t stable,
                  co_await kafka::list_offset(lane.target, journal, kafka::latest_offset,
                                              kafka::isolation::read_committed));
    CO_TRY_ASSIGN(checkpoint::entry_chain chain, co_await lane.journal.load(std::min(stable, end)));
    if (chain.last_entry() < lane.chain.last_entry()) {
        co_return fail(error_kind::malformed, "it has lost committed entries from offset {} on",
                       chain.last_entry() + 1);
    }
    lane.chain = std::move(chain);
    lane.journal_end = end;
    if (stable < end) {
        co_return co_await end_open_entry(lane, stable, end);
    }
    co_return {};
}

error explain_refused_epoch(const lane_context& lane, error why) {
    const std::optional<std::string>& id = lane.producer.transactional_id();
    if (why.kind == error_kind::denied && kafka::code_of(why) != kafka::error_code::none) {
        why.message += id ? fmt::format(". Grant ferry Write and Describe on the transactional id {}", *id)
                          : ". Grant ferry IdempotentWrite on the cluster";
    } else if (kafka::code_of(why) == kafka::error_code::concurrent_transactions) {
        why.message += ". The last transaction cannot end while one of its partitions is offline";
    }
    return why.within("no producer epoch");
}

}  // namespace

task<result<>> recover(lane_context& lane) {
    CO_TRY(co_await lane.target.refresh({lane.flow.journal_topic}));
    if (const result<> begun = co_await lane.producer.begin_epoch(); !begun) {
        co_return fail(explain_refused_epoch(lane, begun.error()));
    }
    // After the new epoch: a failover journals that the lanes must stop, and only then fences them.
    if (const result<> told = co_await lane.control_log.catch_up(); !told) {
        co_return fail(told.error().within(fmt::format("the journal {}", lane.flow.journal_topic)));
    }
    const result<> read = co_await read_journal(lane);
    if (read) {
        co_return {};
    }
    error why = read.error().within(fmt::format("the journal {}", lane.journal.journal().text()));
    if (why.kind == error_kind::malformed) {
        why.message += ". Ferry will not guess where to go on. See \"A damaged journal\" in docs/journal.md";
    }
    co_return fail(std::move(why));
}

}  // namespace ferry::replicator
