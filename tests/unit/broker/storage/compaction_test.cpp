#include "broker/log/log_cleaner.hpp"
#include "tests/unit/broker/storage/log_fixture.hpp"

namespace ferry::broker {
namespace {

// Everything in the log is overdue, so each round rolls the last segment and takes it too.
struct compacted_bench : log_bench {
    compacted_bench() {
        config.compact = true;
        config.delete_retention_ms = 500;
        config.compaction_lag_max_ms = 2000;
    }

    result<bool> clean() {
        const log_summary state = stored->summary();
        return log_cleaner::clean(
            *stored, {config, state.producers.first_open_offset().value_or(state.end_offset), now_ms});
    }

    texts cleaned() {
        clean().value();
        return read_all();
    }
};

struct compacted_log : testing::Test, compacted_bench {};

TEST_F(compacted_log, the_last_value_of_each_key_stays_at_its_offset_in_its_codec) {
    add({"a=1", "b=1", "c=1"}, {.codec = kafka::compression::lz4});
    add({"a=2"});
    add({"c=2", "a=3"});
    EXPECT_THAT(cleaned(), ElementsAre("1:b=1", "4:c=2", "5:a=3"));
    EXPECT_EQ(kafka::read_batch_header(as_bytes(disk.contents(first_segment)))->codec,
              kafka::compression::lz4);
    EXPECT_EQ(stored->read({3, end(), 1, true})->next_offset, 6);
}

TEST_F(compacted_log, a_tombstone_stays_for_its_retention_and_then_goes_without_new_writes) {
    add({"a=1", "b=1"});
    add({"a"});
    EXPECT_THAT(cleaned(), ElementsAre("1:b=1", "2:a"));
    now_ms += 499;
    EXPECT_FALSE(clean().value());
    ASSERT_THAT(reopen(), succeeds());
    EXPECT_THAT(cleaned(), ElementsAre("1:b=1", "2:a"));
    now_ms += 1;
    EXPECT_THAT(cleaned(), ElementsAre("1:b=1", "2:empty"));
}

TEST_F(compacted_log, an_aborted_record_replaces_nothing_and_its_marker_outlives_it) {
    add({"a=1"});
    add({"a=aborted"}, in_transaction(1, 0));
    end_transaction(1, kafka::control_type::abort);
    add({"b=1"}, in_transaction(1, 1));
    end_transaction(1, kafka::control_type::commit);

    EXPECT_THAT(cleaned(), ElementsAre("0:a=1", "2:abort", "3:b=1", "4:commit"));
    EXPECT_THAT(aborted_starts(0), ElementsAre(1));
    now_ms += 500;
    EXPECT_THAT(cleaned(), ElementsAre("0:a=1", "3:b=1", "4:commit"));
    ASSERT_THAT(reopen(), succeeds());
    EXPECT_THAT(aborted_starts(0), IsEmpty());
}

TEST_F(compacted_log, an_open_transaction_replaces_nothing_until_it_commits) {
    add({"a=1"});
    clean().value();
    add({"a=2"}, in_transaction(1, 0));
    EXPECT_THAT(cleaned(), ElementsAre("0:a=1", "1:a=2"));
    end_transaction(1, kafka::control_type::commit);
    EXPECT_THAT(cleaned(), ElementsAre("1:a=2", "2:commit"));
}

TEST_F(compacted_log, a_producer_s_last_batch_leaves_its_header) {
    add({"a=1"}, sequenced(5, 0));
    add({"a=2"}, sequenced(5, 1));
    add({"a=3"});
    EXPECT_THAT(cleaned(), ElementsAre("1:empty", "2:a=3"));
}

TEST_F(compacted_log, young_records_and_a_mostly_clean_log_are_left_alone) {
    config = {.segment_bytes = 1024, .compact = true, .compaction_lag_min_ms = 10'000};
    add_numbered(50);
    EXPECT_FALSE(clean().value());
    now_ms = 20'000;
    EXPECT_TRUE(clean().value());
    add_numbered(20);
    EXPECT_FALSE(clean().value());
    add_numbered(50);
    EXPECT_TRUE(clean().value());
}

TEST_F(compacted_log, segments_that_have_shrunk_are_merged) {
    config.segment_bytes = 1024;
    for (int round = 0; round < 2; ++round) {
        for (int i = 0; i < 60; ++i) {
            add({fmt::format("k{}=v", i % 2)});
        }
        clean().value();
    }
    EXPECT_THAT(read_all(), ElementsAre("118:k0=v", "119:k1=v"));
    EXPECT_THAT(disk.paths_ending("00000000000000000042.log"), IsEmpty());
}

TEST_F(compacted_log, a_round_that_runs_out_of_space_changes_nothing) {
    add_numbered(50);
    const texts before = read_all();
    disk.leave_free(2000);
    EXPECT_THAT(clean(), fails_with(error_kind::disk_full, ""));
    EXPECT_THAT(disk.paths_ending(".cleaned"), IsEmpty());
    EXPECT_EQ(read_all(), before);
}

TEST(crashes, compaction_that_stops_at_any_step_loses_no_key_and_revives_no_aborted_record) {
    for (const bool power_cut : {false, true}) {
        int step = 0;
        for (bool died = true; died; ++step) {
            SCOPED_TRACE(fmt::format("step {}, power cut {}", step, power_cut));
            compacted_bench bench;
            bench.config.segment_bytes = 200;
            bench.add({"a=1", "b=1"});
            bench.add({"b=aborted"}, in_transaction(1, 0));
            bench.add({"c=1"});
            bench.end_transaction(1, kafka::control_type::abort);
            bench.add({"a=2"});
            bench.add({"c=2"});
            bench.config.segment_bytes = 320;

            bench.disk.die_after(step);
            died = !bench.clean();
            power_cut ? bench.disk.cut_power() : bench.disk.revive();
            ASSERT_THAT(bench.reopen(), succeeds());
            ASSERT_THAT(bench.aborted_starts(2), ElementsAre(2));
            ASSERT_THAT(bench.cleaned(), ElementsAre("1:b=1", "2:empty", "4:abort", "5:a=2", "6:c=2"));
        }
        EXPECT_GT(step, 50);
    }
}

}  // namespace
}  // namespace ferry::broker
