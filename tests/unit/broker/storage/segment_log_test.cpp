#include "tests/unit/broker/storage/log_fixture.hpp"

namespace ferry::broker {
namespace {

struct stored_log : testing::Test, log_bench {};

TEST_F(stored_log, an_empty_partition_has_no_files) {
    EXPECT_THAT(stored->checkpoint(), succeeds());
    EXPECT_THAT(read_all(), IsEmpty());
    EXPECT_FALSE(disk.has("/data/orders-0"));
}

TEST_F(stored_log, every_offset_and_time_is_found_in_memory_and_in_index_files) {
    config.segment_bytes = 40'000;
    config.index_interval_bytes = 50;
    add_numbered(1000);
    ASSERT_THAT(disk.paths_ending(".log"), SizeIs(3));

    for (const bool restarted : {false, true}) {
        ASSERT_THAT(restarted ? reopen() : result<>{}, succeeds());
        for (std::int64_t offset = 0; offset < 1000; ++offset) {
            ASSERT_EQ(stored->read({offset, 1000, 1, true})->next_offset, offset + 1);
            ASSERT_EQ(stored->find_by_time(1000 + 10 * offset - 9, mib).value()->offset, offset);
        }
        EXPECT_EQ(stored->find_by_time(std::nullopt, mib).value()->offset, 999);
        EXPECT_EQ(stored->find_by_time(20'000, mib).value(), std::nullopt);
    }
}

TEST_F(stored_log, a_read_gives_the_most_whole_batches_that_fit) {
    for (int i = 0; i < 40; ++i) {
        add({"k=0123456789"});
    }
    const std::size_t each = stored->size_bytes() / 40;

    for (std::size_t bytes = 0; bytes < 35 * each; bytes += 13) {
        ASSERT_EQ(stored->read({3, 40, bytes})->batches.size, bytes / each * each) << bytes;
    }
    for (std::int64_t offset_end = 3; offset_end <= 40; ++offset_end) {
        ASSERT_EQ(stored->read({3, offset_end, mib})->next_offset, offset_end);
    }
    EXPECT_EQ(stored->read({3, 40, 1, true})->batches.size, each);
}

TEST_F(stored_log, a_read_from_inside_a_batch_gives_that_batch) {
    add({"a=1", "b=2", "c=3"});
    EXPECT_THAT(records_in(stored->read({2, 3, mib})->batches.load()->view()),
                ElementsAre("0:a=1", "1:b=2", "2:c=3"));
}

TEST_F(stored_log, a_search_by_time_takes_the_first_record_in_the_log_that_is_late_enough) {
    add({"a=", "b=", "c="}, {.timestamp = 500, .codec = kafka::compression::zstd});
    add({"d="}, {.timestamp = 100});
    EXPECT_EQ(stored->find_by_time(100, mib).value()->offset, 0);
    EXPECT_EQ(stored->find_by_time(501, mib).value()->offset, 1);

    ASSERT_THAT(stored->advance_start(3), succeeds());
    EXPECT_EQ(stored->find_by_time(0, mib).value()->offset, 3);
}

TEST_F(stored_log, a_segment_ends_by_the_age_of_its_records_and_not_by_the_clock) {
    config.segment_ms = 100;
    now_ms = 1'000'000;
    add_numbered(11);
    EXPECT_THAT(disk.paths_ending(".log"), SizeIs(1));
    add_numbered(1);
    EXPECT_THAT(disk.paths_ending(".log"), SizeIs(2));
}

TEST_F(stored_log, retention_by_size_never_goes_below_the_limit) {
    config = {.segment_bytes = 1024, .delete_old = true, .retention_bytes = 2500};
    add_numbered(100);
    const std::int64_t start = stored->apply_retention(config, end(), now_ms).value();

    EXPECT_THAT(stored->size_bytes(), testing::AllOf(testing::Ge(2500), testing::Lt(2500 + 1024)));
    EXPECT_THAT(stored->read({start - 1, 100, mib}),
                fails_with(error_kind::refused, "before the log's start"));
    EXPECT_THAT(read_all(), SizeIs(100 - start));
}

TEST_F(stored_log, retention_by_time_can_empty_a_log_that_keeps_its_offsets_and_producers) {
    config = {.delete_old = true, .retention_ms = 1000};
    add({"a=1", "b=2"}, sequenced(5, 0));
    EXPECT_EQ(stored->apply_retention(config, end(), 2001).value(), 0);
    EXPECT_EQ(stored->apply_retention(config, end(), 2002).value(), 2);

    disk.cut_power();
    ASSERT_THAT(reopen(), succeeds());
    EXPECT_EQ(stored->size_bytes(), 0);
    EXPECT_EQ(end(), 2);
    EXPECT_EQ(stored->summary().producers.find(5)->next_sequence, 2);
}

TEST_F(stored_log, deleted_records_stay_deleted_through_a_power_cut) {
    config.segment_bytes = 1024;
    add_numbered(30);
    ASSERT_THAT(stored->advance_start(25), succeeds());
    disk.cut_power();
    ASSERT_THAT(reopen(), succeeds());

    EXPECT_EQ(stored->apply_retention(config, end(), now_ms).value(), 25);
    EXPECT_THAT(disk.paths_ending(".log"), SizeIs(1));
}

TEST_F(stored_log, an_aborted_transaction_is_listed_though_its_marker_is_in_a_later_segment) {
    config.segment_bytes = 1024;
    add({"a=1"}, in_transaction(1, 0));
    add({"b=1"}, in_transaction(2, 0));
    add({"c=1"}, in_transaction(3, 0));
    add_numbered(30);
    end_transaction(3, kafka::control_type::abort);
    end_transaction(2, kafka::control_type::commit);
    end_transaction(1, kafka::control_type::abort);
    add_numbered(1);

    EXPECT_THAT(aborted_starts(0), ElementsAre(0, 2));
    EXPECT_THAT(aborted_starts(end() - 1), IsEmpty());
    ASSERT_THAT(reopen(), succeeds());
    EXPECT_THAT(aborted_starts(0), ElementsAre(0, 2));
}

TEST_F(stored_log, a_write_that_finds_the_disk_full_leaves_no_trace) {
    add({"a=1"});
    const std::string before = disk.contents(first_segment);
    disk.leave_free(10);
    EXPECT_THAT(append(batch_of({"b=2"})), fails_with(error_kind::disk_full, ""));
    EXPECT_EQ(disk.contents(first_segment), before);

    disk.leave_free(mib);
    add({"c=3"});
    EXPECT_THAT(read_all(), ElementsAre("0:a=1", "1:c=3"));
}

TEST_F(stored_log, many_segments_keep_few_files_open) {
    config.segment_bytes = 1024;
    add_numbered(500);
    EXPECT_THAT(read_all(), SizeIs(500));
    EXPECT_LE(disk.open_files(), 8);
}

TEST(leader_epochs, an_epoch_ends_where_the_next_begins) {
    epoch_history epochs;
    epochs.begin(2, 10);
    epochs.begin(3, 20);
    epochs.begin(5, 20);
    epochs = epoch_history::decode(epochs.encode()).value();

    EXPECT_EQ(epochs.end_of(1, 30), (epoch_end{1, 10}));
    EXPECT_EQ(epochs.end_of(2, 30), (epoch_end{2, 20}));
    EXPECT_EQ(epochs.end_of(4, 30), (epoch_end{2, 20}));
    EXPECT_EQ(epochs.end_of(5, 30), (epoch_end{5, 30}));
    EXPECT_EQ(epochs.end_of(6, 30), epoch_end{});
    EXPECT_EQ(epochs.encode(), "0\n2\n2 10\n5 20\n");
}

}  // namespace
}  // namespace ferry::broker
