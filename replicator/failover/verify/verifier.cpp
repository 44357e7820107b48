#include "replicator/failover/verify/verifier.hpp"

#include <algorithm>

#include "base/text/nearest.hpp"
#include "replicator/failover/verify/comparison.hpp"
#include "replicator/selection/topic_selector.hpp"

namespace ferry::replicator {
namespace {

using checkpoint::partition_record;
using checkpoint::side;

constexpr duration verify_report_interval = 200ms;
constexpr std::size_t verify_notes_max = 100;
constexpr std::size_t differences_max = 100;

class verifier {
public:
    verifier(failover_context& context, verify_order order, std::function<bool(const verification&)> report)
        : context_{context},
          order_{std::move(order)},
          report_{std::move(report)},
          began_{context.loop().now()} {}

    task<result<verification>> run() {
        CO_TRY(co_await context_.look_at_target());
        CO_TRY(co_await context_.look_at_source());
        CO_TRY_ASSIGN(const std::vector<partition_record> records, choose_partitions());
        std::vector<kafka::topic_partition> sources;
        std::set<std::string> topics;
        std::set<std::string> copies;
        for (const partition_record& record : records) {
            sources.push_back(record.source);
            topics.insert(record.source.topic);
            copies.insert(record.target_topic);
        }
        source_configs_ = co_await context_.source_admin->describe({topics.begin(), topics.end()});
        target_configs_ = co_await context_.target_admin->describe({copies.begin(), copies.end()});
        const auto firsts =
            co_await offsets_for(sources, order_.from ? to_millis(*order_.from) : kafka::earliest_offset);
        const auto ends =
            co_await offsets_for(sources, order_.until ? to_millis(*order_.until) : kafka::latest_offset);

        std::vector<compared_range> ranges;
        for (const partition_record& record : records) {
            CO_TRY(firsts.at(record.source));
            CO_TRY(ends.at(record.source));
            const auto within_copied = [&](std::int64_t offset) {
                return offset < 0 ? record.position.value : std::min(offset, record.position.value);
            };
            compared_range& range = ranges.emplace_back(record, within_copied(*firsts.at(record.source)),
                                                        within_copied(*ends.at(record.source)));
            range.source_end = std::max(range.source_end, range.source_first);
            so_far_.offsets += range.source_end - range.source_first;
        }
        so_far_.partitions = static_cast<std::int32_t>(ranges.size());
        for (const compared_range& range : ranges) {
            CO_TRY(co_await compare(range));
        }
        co_return so_far_;
    }

private:
    task<kafka::by_partition<result<std::int64_t>>> offsets_for(
        const std::vector<kafka::topic_partition>& sources, std::int64_t timestamp) {
        return offsets_at(context_.source, sources, timestamp, kafka::isolation::read_committed);
    }

    void note(std::string text) {
        if (so_far_.notes.size() < verify_notes_max && std::ranges::count(so_far_.notes, text) == 0) {
            so_far_.notes.push_back(std::move(text));
        }
    }

    result<std::vector<partition_record>> choose_partitions() {
        std::vector<partition_record> records;
        std::set<std::string> known;
        const topic_selector selector{context_.flow};
        for (const partition_record* record : context_.offsets.records()) {
            const std::string& topic = *known.insert(record->source.topic).first;
            if (order_.topics.empty() ? !selector.select(topic).selected
                                      : std::ranges::count(order_.topics, topic) == 0) {
                continue;
            }
            const kafka::topic_view* original = context_.source.view().topic(topic);
            const kafka::topic_view* copy = context_.target.view().topic(record->target_topic);
            if (original == nullptr || original->id != record->source_topic_id) {
                note(fmt::format("{} no longer has the {} that was copied.", context_.source.alias(), topic));
            } else if (copy == nullptr || copy->id != record->target_topic_id) {
                so_far_.differences.push_back(
                    {"missing",
                     record->source,
                     {},
                     {},
                     fmt::format("The copy, {}, has been deleted.", record->target_topic)});
            } else {
                records.push_back(*record);
            }
        }
        for (const std::string& topic : order_.topics) {
            if (!known.contains(topic)) {
                return fail(error_kind::not_found, "{} has not copied \"{}\"; {}", context_.flow.name, topic,
                            suggestion(topic, std::vector(known.begin(), known.end())));
            }
        }
        return records;
    }

    static bool is_compacted(const by_topic<topic_configs>& configs, const std::string& topic) {
        return configs.at(topic) && configs.at(topic)->has_policy("compact");
    }

    // Narrows the range to what both sides still have, and finds it on the target.
    task<result<compared_range>> align(compared_range range) {
        const partition_record& record = range.record;
        constexpr auto level = kafka::isolation::read_committed;
        const translator::place place = *context_.offsets.place_of(record.source);
        CO_TRY_ASSIGN(
            const std::int64_t source_start,
            co_await kafka::list_offset(context_.source, record.source, kafka::earliest_offset, level));
        CO_TRY_ASSIGN(
            const std::int64_t target_start,
            co_await kafka::list_offset(context_.target, record.target(), kafka::earliest_offset, level));
        CO_TRY_ASSIGN(const auto oldest_kept,
                      co_await place.map->translate(place.slot, side::target, target_start));
        const std::int64_t asked = std::max(range.source_first, source_start);
        const bool starts_later = target_start > 0 || record.taken_over ||
                                  !std::holds_alternative<start_earliest>(context_.flow.start);
        range.source_first =
            std::min(std::max(asked, starts_later ? oldest_kept.offset : 0), range.source_end);
        if (range.source_first > asked + 1 && !context_.flow.is_derived) {
            note(
                fmt::format("The oldest records of {} are not compared: {} has dropped them, or the flow "
                            "began after them.",
                            record.source.topic, context_.target.alias()));
        }
        CO_TRY_ASSIGN(const auto first,
                      co_await place.map->translate(place.slot, side::source, range.source_first));
        CO_TRY_ASSIGN(const auto end,
                      co_await place.map->translate(place.slot, side::source, range.source_end));
        range.target_first = std::max(first.offset, target_start);
        range.target_end = std::max(end.offset, range.target_first);
        co_return range;
    }

    task<result<>> compare(compared_range asked) {
        const partition_record& record = asked.record;
        const std::int64_t done_before = so_far_.offsets_done;
        CO_TRY_ASSIGN(compared_range range, co_await align(asked));
        range.source_is_compacted = is_compacted(source_configs_, record.source.topic);
        range.target_is_compacted = is_compacted(target_configs_, record.target_topic);
        range.is_to_the_end = !order_.until;
        if (const result<topic_configs>& configs = target_configs_.at(record.target_topic)) {
            range.target_batch_bytes_max = configs->max_message_bytes().value_or(mib);
        }
        comparison reading{context_, range, so_far_};
        for (bool more = true; more;) {
            CO_TRY_ASSIGN(more, co_await reading.go_on());
            so_far_.offsets_done =
                done_before + (more ? reading.source_offset() : asked.source_end) - asked.source_first;
            CO_TRY(co_await pace());
        }
        ++so_far_.partitions_done;
        if (reading.found() && so_far_.differences.size() < differences_max) {
            so_far_.differences.push_back(*reading.found());
        }
        if (context_.editors.rules().alters(record.source.topic)) {
            note(fmt::format("{} is compared as the present transforms leave it.", record.source.topic));
        }
        if (reading.dead_letters() > 0) {
            note(fmt::format("The copy of {} lacks {} that could not be read, or were too large.",
                             record.source.text(), counted(reading.dead_letters(), "record")));
        }
        if (reading.has_passed_over()) {
            note(fmt::format("A rescue left records of {} uncopied on purpose.", record.source.topic));
        }
        co_return {};
    }

    task<result<>> pace() {
        event_loop& loop = context_.loop();
        const std::chrono::duration<double> earned{static_cast<double>(so_far_.bytes_read) /
                                                   static_cast<double>(order_.bytes_per_second)};
        const instant due = began_ + std::chrono::duration_cast<duration>(earned);
        do {
            if (loop.now() >= next_report_) {
                next_report_ = loop.now() + verify_report_interval;
                if (!report_(so_far_)) {
                    co_return fail(error_kind::refused, "the caller has stopped it");
                }
            }
            // Also when nothing is owed, so that the loop's other work gets a turn.
            co_await loop.sleep_for(std::clamp<duration>(due - loop.now(), 0ms, verify_report_interval));
        } while (loop.now() < due);
        co_return {};
    }

    failover_context& context_;
    verify_order order_;
    std::function<bool(const verification&)> report_;
    instant began_;
    instant next_report_;
    by_topic<topic_configs> source_configs_;
    by_topic<topic_configs> target_configs_;
    verification so_far_;
};

}  // namespace

task<result<verification>> verify_copies(failover_context& context, verify_order order,
                                         std::function<bool(const verification&)> report) {
    verifier verifying{context, std::move(order), std::move(report)};
    co_return co_await verifying.run();
}

}  // namespace ferry::replicator
