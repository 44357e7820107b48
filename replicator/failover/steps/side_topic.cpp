#include <algorithm>

#include "base/text/quantities.hpp"
#include "kafka/client/log_access.hpp"
#include "kafka/client/producer_session.hpp"
#include "kafka/records/batch_builder.hpp"
#include "kafka/records/record_reader.hpp"
#include "replicator/failover/reverse_flow.hpp"
#include "replicator/failover/steps/steps.hpp"
#include "replicator/topics/topic_creation.hpp"
#include "replicator/transforms/dead_letter.hpp"

namespace ferry::replicator {
namespace {

// Each record says where it was, as TOPIC_ID/OFFSET. So the side topic itself shows how far a rescue has
// come.
constexpr std::string_view origin_header = "ferry.stranded";
constexpr std::size_t side_batch_bytes = 256 * kib;
constexpr duration set_aside_attempt_time = 5s;

// Copies one partition's stranded records, a page in each transaction.
class side_writer {
public:
    side_writer(failover_context& context, kafka::producer_session& producer, schema_desk& editors,
                partition_row row, std::string side_topic)
        : context_{context},
          producer_{producer},
          row_{std::move(row)},
          side_{std::move(side_topic), row_.source.partition},
          editors_{editors} {}

    // Gives whether it has reached the end.
    task<result<bool>> run(instant deadline) {
        CO_TRY_ASSIGN(std::int64_t next, co_await find_resume_point());
        while (next < row_.source_end && context_.loop().now() < deadline) {
            CO_TRY_ASSIGN(const auto page, co_await kafka::read_page(context_.source, row_.source, next));
            for (const kafka::batch_view& batch :
                 editor_ != nullptr ? std::span{page.batches} : std::span<const kafka::batch_view>{}) {
                CO_TRY(co_await editors_.prepare(*editor_, reader_, batch));
            }
            CO_TRY_ASSIGN(std::vector<shared_bytes> batches, repack(page, next));
            CO_TRY(co_await write(std::move(batches)));
            next = page.next_offset;
        }
        co_return next >= row_.source_end;
    }

private:
    [[nodiscard]] std::string origin_prefix() const { return row_.source_topic_id.text() + "/"; }

    task<result<std::int64_t>> find_resume_point() {
        constexpr auto level = kafka::isolation::read_committed;
        CO_TRY_ASSIGN(const std::int64_t start,
                      co_await kafka::list_offset(context_.target, side_, kafka::earliest_offset, level));
        CO_TRY_ASSIGN(std::int64_t end,
                      co_await kafka::list_offset(context_.target, side_, kafka::latest_offset, level));
        std::optional<std::string> last;
        for (std::int64_t window = 16; !last && end > start; window *= 2) {
            const std::int64_t from = std::max(start, end - window);
            for (std::int64_t next = from; next < end;) {
                CO_TRY_ASSIGN(const auto page, co_await kafka::read_page(context_.target, side_, next));
                CO_TRY(note_last_origin(page, last));
                next = std::max(page.next_offset, next + 1);
            }
            end = from;
        }
        const bool is_of_this_topic = last && last->starts_with(origin_prefix());
        const std::int64_t reached =
            is_of_this_topic ? parse_integer(last->substr(origin_prefix().size())).value_or(-1) : -1;
        co_return reached < row_.source_end ? std::max(reached + 1, row_.stranded_from) : row_.stranded_from;
    }

    result<> note_last_origin(const kafka::log_page& page, std::optional<std::string>& last) {
        for (const kafka::batch_view& batch : page.batches) {
            TRY(reader_.open(batch));
            for (kafka::record_view record; reader_.next(record);) {
                const std::vector<kafka::record_header> headers = record.headers();
                if (!headers.empty() && headers.back().key == origin_header && headers.back().value) {
                    last = as_text(*headers.back().value);
                }
            }
        }
        return {};
    }

    // The side topic is on the target too, so it gets what the copy would have got.
    result<> append(kafka::record_view record) {
        using enum topic_editor::fate;
        const std::string origin = origin_prefix() + std::to_string(record.offset);
        const kafka::record_header mark{origin_header, as_bytes(origin)};
        const result<topic_editor::fate> fate =
            editor_ != nullptr ? editor_->edit(record, row_.source.partition) : kept;
        if (!fate) {
            dead_letter::of(context_.flow, record, "unreadable", fate.error().message)
                .append_to(builder_, context_.source.alias(), row_.source, mib, {&mark, 1});
        } else if (*fate == awaits_schema) {
            return fail(error_kind::unreachable, "a schema is not known yet");
        } else if (*fate == kept) {
            std::vector<kafka::record_header> headers = record.headers();
            headers.push_back(mark);
            builder_.append(record.timestamp, {record.key, record.value, headers});
        }
        return {};
    }

    result<std::vector<shared_bytes>> repack(const kafka::log_page& page, std::int64_t first) {
        std::vector<shared_bytes> batches;
        for (const kafka::batch_view& batch : page.batches) {
            if (context_.is_returning(batch.producer.id)) {
                continue;
            }
            TRY(reader_.open(batch));
            builder_.begin({.codec = batch.codec});
            for (kafka::record_view record; reader_.next(record);) {
                if (record.offset < first || record.offset >= row_.source_end) {
                    continue;
                }
                TRY(append(record));
                if (builder_.record_bytes() >= side_batch_bytes) {
                    batches.push_back(builder_.finish());
                    builder_.begin({.codec = batch.codec});
                }
            }
            TRY(reader_.outcome());
            if (builder_.record_count() > 0) {
                batches.push_back(builder_.finish());
            }
        }
        return batches;
    }

    task<result<>> write(std::vector<shared_bytes> batches) {
        if (batches.empty()) {
            co_return {};
        }
        CO_TRY_ASSIGN(const auto to_blame, co_await producer_.add({side_}));
        if (!to_blame.empty()) {
            co_return fail(to_blame.begin()->second);
        }
        for (const shared_bytes& batch : batches) {
            CO_TRY_ASSIGN(const kafka::batch_header header, kafka::read_batch_header(batch.view()));
            kafka::restamp_batch(batch.writable(), producer_.stamp(sequence_));
            sequence_ = kafka::sequence_after(sequence_, header.record_count);
            CO_TRY(co_await kafka::append_batch(context_.target, side_, batch, producer_.transactional_id()));
        }
        co_return co_await producer_.commit();
    }

    failover_context& context_;
    kafka::producer_session& producer_;
    partition_row row_;
    kafka::topic_partition side_;
    schema_desk& editors_;
    topic_editor* editor_ = editors_.editor_for(row_.source.topic);
    kafka::codec_set codecs_;
    kafka::record_reader reader_{codecs_};
    kafka::batch_builder builder_{codecs_};
    std::int32_t sequence_ = 0;
};

std::string side_topic_of(const scoped_topic& topic) {
    return fmt::format("{}{}", topic.copy, side_topic_suffix);
}

// They keep their records until an operator deletes them.
task<result<>> ensure_side_topics(workbench& bench) {
    failover_context& context = bench.context;
    std::map<std::string, std::int32_t> counts;
    std::map<std::string, std::string> copies;
    for (const auto& [which, row] : bench.subject->partitions) {
        const scoped_topic& topic = *bench.subject->topic(which.topic);
        counts[side_topic_of(topic)] = topic.partitions;
        copies[topic.copy] = side_topic_of(topic);
    }
    std::map<std::string, topic_order> orders;
    std::map<std::string, std::int32_t> growths;
    for (const auto& [copy, configs] : co_await context.target_admin->describe(names_in(copies))) {
        const std::string& name = copies.at(copy);
        const std::int32_t has = partition_count(context.target.view(), name);
        const std::int64_t limit =
            (configs ? configs->max_message_bytes() : std::nullopt).value_or(mib) + std::int64_t{mib};
        const config_values essentials{{config_key::cleanup_policy, "delete"},
                                       {config_key::retention_ms, "-1"}};
        config_values all = essentials;
        all.insert({{config_key::max_message_bytes, std::to_string(std::min<std::int64_t>(limit, INT32_MAX))},
                    {config_key::retention_bytes, "-1"},
                    {config_key::timestamp_type, "CreateTime"}});
        if (has == 0) {
            orders[name] = {{counts.at(name), context.flow.replication_factor, all}, essentials};
        } else if (has < counts.at(name)) {
            growths[name] = counts.at(name);
        }
    }
    for (const auto& [name, made] : co_await create_topics(*context.target_admin, std::move(orders))) {
        CO_TRY(made);
    }
    for (const auto& [name, grown] : co_await context.target_admin->grow(std::move(growths))) {
        CO_TRY(grown);
    }
    co_await await_partitions(context.loop(), *context.target_admin, std::move(counts));
    co_return {};
}

}  // namespace

step_task set_aside_step(workbench& bench) {
    failover_context& context = bench.context;
    CO_TRY(co_await context.look_at_source());
    CO_TRY(co_await context.target.refresh_all());
    CO_TRY(co_await ensure_side_topics(bench));
    const bool has_transactions = context.flow.delivery == delivery_mode::exactly_once;
    kafka::producer_session producer{
        context.target,
        has_transactions ? std::optional{context.flow.journal_topic + ".rescue"} : std::nullopt};
    CO_TRY(co_await producer.begin_epoch());

    const instant deadline = context.loop().now() + set_aside_attempt_time;
    schema_desk editors{context.env, context.flow, [](const std::string& /*topic*/) { return true; }};
    std::set<std::string> side_topics;
    for (const auto& [which, row] : bench.subject->partitions) {
        const std::string& side_topic =
            *side_topics.insert(side_topic_of(*bench.subject->topic(which.topic))).first;
        if (bench.memory.set_aside.contains(which)) {
            continue;
        }
        side_writer writer{context, producer, editors, row, side_topic};
        const result<bool> is_finished = co_await writer.run(deadline);
        if (!is_finished) {
            co_return fail(is_finished.error().within(fmt::format("{} into {}", which.text(), side_topic)));
        }
        if (!*is_finished) {
            co_return waiting_for("{} more to be set aside", counted(std::ssize(bench.subject->partitions) -
                                                                         std::ssize(bench.memory.set_aside),
                                                                     "partition"));
        }
        bench.memory.set_aside.insert(which);
    }
    co_return done(side_topics.empty()
                       ? ""
                       : fmt::format("They are in {}.", a_few_of({side_topics.begin(), side_topics.end()})));
}

}  // namespace ferry::replicator
