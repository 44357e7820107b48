#include "replicator/mirror_maker/stopping_point.hpp"

#include <algorithm>
#include <set>

#include "replicator/mirror_maker/tail_match.hpp"

namespace ferry::replicator {
namespace {

constexpr std::int64_t tail_records_max = 256;

class stop_search {
public:
    explicit stop_search(stopping_question asked) : asked_{std::move(asked)} {}

    task<result<stopping_point>> run() {
        using enum stopping_point::kind;
        CO_TRY_ASSIGN(source_start_, co_await asked_.original.offset_at(kafka::earliest_offset));
        CO_TRY_ASSIGN(source_end_, co_await asked_.original.offset_at(kafka::latest_offset));
        // The position may be that of an earlier topic of this name.
        if (asked_.saved >= source_end_) {
            asked_.saved.reset();
        }
        CO_TRY(co_await read_tail());
        if (tail_.empty()) {
            const bool has_expired = asked_.saved && copy_start_ > 0;
            co_return has_expired ? point(certain, *asked_.saved + 1) : point(not_begun, source_start_);
        }
        // MirrorMaker 2 copies aborted records unless it is told not to.
        CO_TRY_ASSIGN(const bool has_transactions, co_await match(kafka::isolation::read_uncommitted));
        if (has_transactions) {
            CO_TRY(co_await match(kafka::isolation::read_committed));
        }
        if (fits_.empty()) {
            co_return co_await without_a_fit();
        }
        const std::int64_t first = *fits_.begin();
        if (fits_.size() == 1) {
            co_return point(certain, first + 1);
        }
        co_return point(
            safe, first + 1,
            fmt::format("Equal records follow each other, so MirrorMaker 2 may have stopped anywhere "
                        "from offset {} to {}. The records between may be in the copy twice.",
                        first, *fits_.rbegin()));
    }

private:
    [[nodiscard]] stopping_point point(stopping_point::kind is, std::int64_t next,
                                       std::string doubt = {}) const {
        return {is, next, asked_.copy_end, asked_.saved, std::move(doubt)};
    }

    // The copy may end in markers and aborted records, so this looks back ever further.
    task<result<>> read_tail() {
        CO_TRY_ASSIGN(copy_start_, co_await asked_.copy.offset_at(kafka::earliest_offset));
        std::int64_t end = asked_.copy_end;
        for (std::int64_t width = tail_records_max; tail_.empty() && end > copy_start_; width *= 2) {
            const std::int64_t from = std::max(end - width, copy_start_);
            for (mark_reader reader{asked_.copy, from, end, kafka::isolation::read_committed};
                 reader.has_more();) {
                CO_TRY_ASSIGN(const auto marks, co_await reader.next_page());
                tail_.insert(tail_.end(), marks.begin(), marks.end());
                tail_.erase(tail_.begin(), tail_.end() - std::min(std::ssize(tail_), tail_records_max));
            }
            end = from;
        }
        co_return {};
    }

    // Gives whether the records that it read have transactions among them.
    task<result<bool>> match(kafka::isolation level) {
        std::int64_t from = std::max(asked_.saved.value_or(0), source_start_);
        if (std::ranges::all_of(tail_, &record_mark::has_own_time)) {
            const std::int64_t oldest = std::ranges::min(tail_, {}, &record_mark::timestamp).timestamp;
            CO_TRY_ASSIGN(const std::int64_t first_as_new, co_await asked_.original.offset_at(oldest));
            from = std::max(from, first_as_new);
        }
        CO_TRY_ASSIGN(const std::int64_t end,
                      co_await asked_.original.offset_at(kafka::latest_offset, level));
        tail_match matching{tail_, asked_.saved};
        mark_reader reader{asked_.original, from, end, level};
        while (reader.has_more() && !matching.has_seen_enough()) {
            CO_TRY_ASSIGN(const auto marks, co_await reader.next_page());
            for (const record_mark& each : marks) {
                matching.add(each);
            }
        }
        if (matching.first_fit()) {
            fits_.insert({*matching.first_fit(), *matching.last_fit()});
        }
        co_return reader.has_met_transactions();
    }

    task<result<stopping_point>> without_a_fit() {
        using enum stopping_point::kind;
        if (!asked_.saved) {
            co_return point(
                unknown, source_start_,
                "MirrorMaker 2 has saved no position within this partition, and the copy's last records "
                "are not on the source. Check mirrormaker2.offsets_topic and mirrormaker2.connector.");
        }
        const std::int64_t saved = *asked_.saved;
        if (saved < source_start_) {
            co_return point(certain, saved + 1);
        }
        CO_TRY_ASSIGN(const auto last_saved, co_await first_mark(asked_.original, saved, saved + 1));
        if (last_saved) {
            CO_TRY_ASSIGN(const auto found, co_await find_like(asked_.copy, *last_saved, asked_.copy_end));
            if (!found) {
                co_return point(
                    unknown, source_start_,
                    fmt::format("MirrorMaker 2 has saved offset {} as copied, but that record was not "
                                "found in the copy. The topic may have been created again.",
                                saved));
            }
        }
        if (saved + 1 == source_end_) {
            co_return point(certain, saved + 1);
        }
        co_return point(
            safe, saved + 1,
            "The copy's last records are not on the source: compaction has removed them, or another "
            "producer wrote them. What MirrorMaker 2 copied after its saved position will be there twice.");
    }

    stopping_question asked_;
    std::int64_t source_start_ = 0;
    std::int64_t source_end_ = 0;
    std::int64_t copy_start_ = 0;
    std::vector<record_mark> tail_;
    std::set<std::int64_t> fits_;  // The first and the last of each reading.
};

}  // namespace

task<result<stopping_point>> find_stopping_point(stopping_question asked) {
    stop_search search{std::move(asked)};
    co_return co_await search.run();
}

}  // namespace ferry::replicator
