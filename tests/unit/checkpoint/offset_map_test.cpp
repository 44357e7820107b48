#include "checkpoint/offset_map.hpp"

#include <random>

#include "checkpoint/control_log.hpp"
#include "kafka/client/log_access.hpp"
#include "tests/unit/checkpoint/on_a_broker.hpp"

namespace ferry::checkpoint {
namespace {

using test::succeeds;

// Writes random histories of one partition, and keeps every record's two offsets in a plain list to compare
// with.
class offset_map_test : public test::on_a_broker {
protected:
    std::int64_t below(std::int64_t bound) { return static_cast<std::int64_t>(random() % bound); }
    [[nodiscard]] partition_record record() const { return writer.state().partitions().at(0); }

    void write(journal_entry entry, bool with_snapshot = false) {
        const sealed_entry sealed = writer.seal(std::move(entry), {}, with_snapshot);
        const std::int64_t offset =
            run(kafka::append_batch(*kafka, lane_journal, sealed.batches.at(0))).value();
        writer.apply({offset, sealed.entry, sealed.size, sealed.has_snapshot});
    }

    void copy_some() {
        partition_progress progress;
        source_offset source = record().position;
        target_offset target = record().target_end;
        for (std::int64_t runs = below(3); runs > 0; --runs) {
            const copied_run run{source + below(3), target + below(3), 1 + below(3)};
            for (std::int64_t i = 0; i < run.count; ++i) {
                pairs.emplace(run.source_first.value + i, run.target_first.value + i);
            }
            progress.runs.push_back(run);
            source = run.source_end();
            target = run.target_end();
        }
        progress.position = source + below(3);
        write({.progress = {{0, progress}}}, below(4) == 0);
    }

    void cut_a_log() {
        partition_record next = record();
        const auto first_void = pairs.lower_bound(next.position.value - below(30));
        if (first_void == pairs.end()) {
            return;
        }
        const bool on_target = below(2) == 0;
        next.rewind_to({first_void->first}, on_target ? target_offset{first_void->second} : next.target_end);
        pairs.erase(first_void, pairs.end());
        write({.partitions = {next}});
    }

    void recreate_the_source() {
        partition_record next = record();
        ++next.history;
        next.position = next.source_end = {};
        next.rewinds.clear();
        pairs.clear();
        write({.partitions = {next}});
    }

    void move_to_the_next_lane() {
        partition_record last = record();
        last.released = true;
        write({.partitions = {last}});
        writer = {};
        lane_journal.partition = journal_partition_of(++lane);
        write({.partitions = {last.inherited_from(lane - 1)}});
    }

    void expect_every_offset_to_translate(offset_map& map) {
        ASSERT_THAT(run(map.catch_up()), succeeds());
        for (std::int64_t offset = 0; offset <= record().position.value; ++offset) {
            const auto next = pairs.lower_bound(offset);
            const counterpart found = run(map.translate(0, side::source, offset)).value();
            ASSERT_EQ(found.offset, next == pairs.end() ? record().target_end.value : next->second) << offset;
        }
        for (const auto& [source, target] : pairs) {
            ASSERT_EQ(run(map.translate(0, side::target, target)).value().offset, source) << target;
        }
        EXPECT_EQ(run(map.translate(0, side::target, record().target_end.value))->offset,
                  record().position.value);
    }

    std::int32_t lane = 0;
    kafka::topic_partition lane_journal{"journal", journal_partition_of(lane)};
    std::mt19937_64 random;
    entry_chain writer;
    std::map<std::int64_t, std::int64_t> pairs;
};

class offset_map_history : public offset_map_test, public testing::WithParamInterface<int> {};

TEST_P(offset_map_history, every_offset_translates_both_ways_across_cuts_and_new_topics) {
    random.seed(GetParam());
    offset_map follower{*kafka, lane_journal};
    write({.partitions = {{.source = {"orders", 0}}}});
    for (int step = 0; step < 240; ++step) {
        copy_some();
        if (below(15) == 0) {
            cut_a_log();
        }
        if (step == 40 && GetParam() % 2 == 0) {
            recreate_the_source();
        }
        if (step % 7 == 0) {
            ASSERT_THAT(run(follower.catch_up()), succeeds());
        }
    }
    ASSERT_GT(pairs.size(), 100);

    expect_every_offset_to_translate(follower);
    offset_map fresh{*kafka, lane_journal};
    expect_every_offset_to_translate(fresh);
}

TEST_P(offset_map_history, every_offset_translates_after_the_partition_has_changed_lanes_twice) {
    random.seed(GetParam());
    write({.partitions = {{.source = {"orders", 0}}}});
    for (int step = 1; step <= 150; ++step) {
        copy_some();
        if (step == 50 || step == 100) {
            move_to_the_next_lane();
        }
        // A cut just after a move goes back into what the earlier lane copied.
        if (below(15) == 0 || (step == 102 && GetParam() % 2 == 0)) {
            cut_a_log();
        }
    }
    ASSERT_GT(pairs.size(), 50);

    offset_map map{*kafka, lane_journal};
    expect_every_offset_to_translate(map);
}

INSTANTIATE_TEST_SUITE_P(seeds, offset_map_history, testing::Range(1, 7));

TEST_F(offset_map_test, an_offset_from_before_the_trimmed_start_is_said_to_be_so) {
    write({.partitions = {{.source = {"orders", 0}}}});
    write({.progress = {{0, {{10}, {{{0}, {100}, 10}}}}}});
    write({.progress = {{0, {{20}, {{{10}, {111}, 10}}}}}}, true);
    write({}, true);
    ASSERT_THAT(run(kafka::delete_records_before(*kafka, {{lane_journal, 2}})).at(lane_journal), succeeds());

    offset_map map{*kafka, lane_journal};
    ASSERT_THAT(run(map.catch_up()), succeeds());
    EXPECT_EQ(run(map.translate(0, side::source, 5))->is, counterpart::kind::trimmed);
    EXPECT_EQ(run(map.translate(0, side::source, 5))->offset, 110);
    EXPECT_EQ(run(map.translate(0, side::source, 15))->offset, 116);
}

}  // namespace
}  // namespace ferry::checkpoint
