#include "replicator/failover/aftermath/stranded_survey.hpp"

#include <algorithm>

#include "base/async/combinators.hpp"
#include "kafka/client/log_access.hpp"
#include "kafka/records/record_reader.hpp"

namespace ferry::replicator {
namespace {

// Each holds a page of a mebibyte.
constexpr std::size_t partitions_read_at_once = 16;
// Enough for the reverse flow's commits. A partition with an older transaction is left for the next pass.
constexpr duration open_transaction_patience = 2s;

}  // namespace

task<result<std::optional<stranded_survey::census>>> stranded_survey::count(scoped_topics topics,
                                                                            instant deadline) {
    if (!pass_ || pass_->topics != names_of(topics)) {
        CO_TRY_ASSIGN(pass_, co_await begin_pass(std::move(topics)));
    }
    for (std::span left = std::span{pass_->found.rows}.subspan(pass_->rows_done); !left.empty();) {
        const std::span part = left.first(std::min(left.size(), partitions_read_at_once));
        left = left.subspan(part.size());
        std::vector<task<result<>>> reads;
        for (const partition_row& range : part) {
            reads.push_back(read_on(range, deadline));
        }
        const auto outcomes = co_await when_all(context_.loop(), std::move(reads));
        for (std::size_t i = 0; i < part.size(); ++i) {
            const tally& sum = tallies_[part[i].source];
            if (!outcomes[i]) {
                part[i].halted = outcomes[i].error().message;
            } else if (sum.next < part[i].source_end) {
                co_return std::nullopt;
            } else {
                part[i].stranded = sum.records;
            }
        }
        pass_->rows_done += part.size();
    }
    census found = std::move(std::exchange(pass_, std::nullopt)->found);
    co_await add_expiry(found.rows);
    co_return found;
}

task<result<stranded_survey::pass>> stranded_survey::begin_pass(scoped_topics topics) {
    pass next{.topics = names_of(topics), .found = {.as_of = context_.control()->end()}};
    CO_TRY(co_await context_.look_at_target());
    CO_TRY_ASSIGN(next.found.rows, co_await find_ranges(std::move(topics)));
    next.began = context_.loop().now();
    // After the ends, so that every flow which has written before them is known.
    CO_TRY(co_await context_.look_at_source());
    co_return next;
}

task<result<std::vector<partition_row>>> stranded_survey::find_ranges(scoped_topics topics) {
    kafka::cluster& source = context_.source;
    CO_TRY(co_await source.refresh(names_of(topics)));
    std::vector<kafka::topic_partition> partitions = partitions_of(topics);
    std::erase_if(partitions, [&](const kafka::topic_partition& which) {
        return source.view().partition(which) == nullptr || context_.offsets.record_of(which) == nullptr;
    });
    kafka::by_partition<std::int32_t> last_epochs;
    for (const kafka::topic_partition& which : partitions) {
        if (const auto& epochs = context_.offsets.record_of(which)->source_epochs; !epochs.empty()) {
            last_epochs[which] = epochs.back().epoch;
        }
    }
    // Committed records can lie behind a transaction that is still open.
    constexpr auto level = kafka::isolation::read_uncommitted;
    const auto starts = co_await offsets_at(source, partitions, kafka::earliest_offset, level);
    const auto ends = co_await offsets_at(source, partitions, kafka::latest_offset, level);
    const auto epoch_ends = co_await kafka::find_epoch_ends(source, std::move(last_epochs));

    std::vector<partition_row> rows;
    for (const kafka::topic_partition& which : partitions) {
        const checkpoint::partition_record& record = *context_.offsets.record_of(which);
        partition_row& row =
            rows.emplace_back(partition_row{.source = which,
                                            .source_topic_id = source.view().topic(which.topic)->id,
                                            .position = record.position.value,
                                            .target_end = record.target_end.value});
        if (!starts.at(which) || !ends.at(which)) {
            row.halted = (starts.at(which) ? ends : starts).at(which).error().message;
            continue;
        }
        row.source_end = *ends.at(which);
        // A source that crashed may have lost records that were copied, and written others in their place.
        std::int64_t common_end =
            row.source_topic_id == record.source_topic_id ? std::min(row.position, row.source_end) : 0;
        if (const auto found = epoch_ends.find(which);
            found != epoch_ends.end() && found->second && found->second->end_offset >= 0) {
            common_end = std::min(common_end, found->second->end_offset);
        }
        row.stranded_from = std::max(common_end, *starts.at(which));
    }
    co_return rows;
}

task<result<>> stranded_survey::read_on(const partition_row& range, instant deadline) {
    if (!range.halted.empty()) {
        co_return fail(error_kind::unreachable, "{}", range.halted);
    }
    tally& sum = tallies_[range.source];
    const bool is_outdated = sum.topic_id != range.source_topic_id || sum.next > range.source_end ||
                             sum.next < range.stranded_from ||
                             (sum.records > 0 && sum.first_offset < range.stranded_from);
    if (is_outdated) {
        sum = {range.source_topic_id, range.stranded_from};
    }
    while (sum.next < range.source_end && context_.loop().now() < deadline) {
        CO_TRY_ASSIGN(const kafka::log_page page,
                      co_await kafka::read_page(context_.source, range.source, sum.next));
        if (page.next_offset == sum.next &&
            context_.loop().now() > pass_->began + open_transaction_patience) {
            co_return fail(error_kind::in_use, "a transaction has been open since offset {}", sum.next);
        }
        if (page.next_offset == sum.next) {
            co_await context_.loop().sleep_for(50ms);
        }
        for (const kafka::batch_view& batch : page.batches) {
            if (batch.base_offset < range.source_end && !context_.is_returning(batch.producer.id)) {
                CO_TRY(add(sum, batch));
            }
        }
        sum.next = std::min(page.next_offset, range.source_end);
    }
    co_return {};
}

result<> stranded_survey::add(tally& sum, const kafka::batch_view& batch) {
    std::int64_t records = batch.record_count;
    if (batch.base_offset < sum.next || batch.magic != kafka::current_magic) {
        records = 0;
        kafka::record_reader reader{codecs_};
        TRY(reader.open(batch));
        for (kafka::record_view record; reader.next(record);) {
            records += record.offset >= sum.next ? 1 : 0;
        }
    }
    if (sum.records == 0) {
        sum.first_offset = std::max(batch.base_offset, sum.next);
        sum.first_timestamp = batch.max_timestamp;
    }
    sum.records += records;
    sum.next = std::max(sum.next, batch.next_offset());
    return {};
}

task<> stranded_survey::add_expiry(std::vector<partition_row>& rows) {
    std::set<std::string> topics;
    for (const partition_row& row : rows) {
        if (row.stranded > 0) {
            topics.insert(row.source.topic);
        }
    }
    const auto configs = co_await context_.source_admin->describe({topics.begin(), topics.end()});
    for (partition_row& row : rows) {
        const std::int64_t timestamp = tallies_[row.source].first_timestamp;
        if (row.stranded > 0 && timestamp >= 0 && configs.at(row.source.topic)) {
            row.expires =
                configs.at(row.source.topic)->retention().time.transform([&](std::chrono::milliseconds kept) {
                    return std::min(wall_time_from_millis(timestamp),
                                    context_.loop().wall_now() + std::chrono::years{1}) +
                           kept;
                });
        }
    }
}

std::int64_t stranded_total(const std::vector<partition_row>& rows) {
    std::int64_t total = 0;
    for (const partition_row& row : rows) {
        total += std::max<std::int64_t>(row.stranded, 0);
    }
    return total;
}

}  // namespace ferry::replicator
