#include "checkpoint/journal_reader.hpp"

#include "checkpoint/record_codec.hpp"

namespace ferry::checkpoint {
namespace {

// The last entry is usually two offsets from the end, but every crash can leave an aborted one after it.
constexpr std::int64_t first_window = 16;

}  // namespace

task<result<std::int64_t>> journal_reader::log_start() {
    return kafka::list_offset(target_, journal_, kafka::earliest_offset, kafka::isolation::read_uncommitted);
}

task<result<>> journal_reader::scan(std::int64_t from, std::int64_t end, kafka::isolation level,
                                    record_visitor visit) {
    while (from < end) {
        CO_TRY_ASSIGN(const auto page, co_await kafka::read_page(target_, journal_, from, {.level = level}));
        if (page.next_offset == from) {
            co_return fail(error_kind::in_use, "the records from offset {} on cannot be read yet", from);
        }
        CO_TRY_ASSIGN(const auto records, records_of(page, from));
        for (const stored_record& record : records) {
            if (record.offset >= end) {
                co_return {};
            }
            CO_TRY_ASSIGN(const bool wants_more, visit(record.offset, record.message));
            if (!wants_more) {
                co_return {};
            }
        }
        from = page.next_offset;
    }
    co_return {};
}

task<result<std::int64_t>> journal_reader::snapshot_before(std::int64_t end) {
    CO_TRY_ASSIGN(const std::int64_t start, co_await log_start());
    std::optional<std::int64_t> snapshot;
    const auto note_snapshot = [&](std::int64_t /*offset*/, const std::string& message) -> result<bool> {
        TRY_ASSIGN(snapshot, snapshot_behind(message));
        return true;
    };
    for (std::int64_t window = first_window; !snapshot && end > start; window *= 2) {
        const std::int64_t from = std::max(start, end - window);
        CO_TRY(co_await scan(from, end, kafka::isolation::read_committed, note_snapshot));
        end = from;
    }
    co_return std::max(start, snapshot.value_or(start));
}

task<result<>> journal_reader::replay(entry_chain& chain, std::int64_t from, std::int64_t end, visitor visit,
                                      kafka::isolation level) {
    const auto follow = [&](std::int64_t offset, const std::string& message) -> result<bool> {
        TRY_ASSIGN(const std::optional<chain_link> link, chain.read(offset, message));
        if (link && visit && !visit(chain.state(), *link)) {
            return false;
        }
        if (link) {
            chain.apply(*link);
        }
        return true;
    };
    co_return co_await scan(from, end, level, follow);
}

task<result<entry_chain>> journal_reader::load(std::int64_t end) {
    CO_TRY_ASSIGN(const std::int64_t from, co_await snapshot_before(end));
    entry_chain chain;
    CO_TRY(co_await replay(chain, from, end));
    // Ferry's own trimming always leaves a snapshot. To start afresh here would copy everything twice.
    if (chain.empty() && from > 0) {
        co_return fail(error_kind::malformed, "its entries before offset {} have been deleted", from);
    }
    co_return chain;
}

}  // namespace ferry::checkpoint
