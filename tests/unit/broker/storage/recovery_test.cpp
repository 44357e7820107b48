#include "broker/log/data_directory.hpp"
#include "broker/log/log_check.hpp"
#include "tests/unit/broker/storage/log_fixture.hpp"

namespace ferry::broker {
namespace {

struct recovery : testing::Test, log_bench {};

TEST_F(recovery, a_tail_that_is_torn_at_any_byte_is_cut_and_nothing_else) {
    add({"a=1"});
    const std::size_t first_size = stored->size_bytes();
    add({"b=2", "c=3"});
    const std::string whole = disk.contents(first_segment);

    for (std::size_t size = first_size; size < whole.size() - 1; ++size) {
        for (const std::size_t zeros : {0, 4096}) {
            disk.contents(first_segment) = whole.substr(0, size) + std::string(zeros, '\0');
            ASSERT_THAT(reopen(), succeeds()) << size;
            ASSERT_EQ(disk.contents(first_segment), whole.substr(0, first_size)) << size;
        }
    }
    add({"d=4"});
    EXPECT_THAT(read_all(), ElementsAre("0:a=1", "1:d=4"));
}

TEST_F(recovery, damage_at_any_byte_of_a_middle_batch_is_reported_and_not_cut) {
    add_numbered(3);
    const std::string sound = disk.contents(first_segment);
    const std::size_t each = sound.size() / 3;

    for (std::size_t at = each; at < 2 * each; ++at) {
        if (at - each >= 12 && at - each < 16) {
            continue;  // Nothing in Kafka's format protects the leader epoch.
        }
        std::string damaged = sound;
        damaged[at] ^= 0x55;
        disk.contents(first_segment) = damaged;
        ASSERT_THAT(reopen(),
                    fails_with(error_kind::malformed, "00000000000000000000.log is damaged at byte"))
            << at;
        ASSERT_EQ(disk.contents(first_segment), damaged);
    }
    EXPECT_THAT(append(batch_of({"x=1"})), fails_with(error_kind::malformed, "damaged"));
}

TEST_F(recovery, the_step_that_the_report_names_brings_the_log_back) {
    add_numbered(3);
    const std::size_t each = stored->size_bytes() / 3;
    disk.contents(first_segment)[each + 70] ^= 1;
    ASSERT_THAT(reopen(), fails_with(error_kind::malformed, fmt::format("truncate --size={}", each)));

    disk.contents(first_segment).resize(each);
    ASSERT_THAT(reopen(), succeeds());
    EXPECT_EQ(end(), 1);
}

TEST_F(recovery, a_damaged_last_batch_that_was_synced_is_no_torn_tail) {
    add_numbered(3);
    ASSERT_THAT(stored->checkpoint(), succeeds());
    disk.contents(first_segment).back() ^= 1;
    EXPECT_THAT(reopen(), fails_with(error_kind::malformed, "is damaged at byte"));
}

TEST_F(recovery, damage_before_the_checkpoint_is_found_by_the_background_check) {
    add_numbered(50);
    ASSERT_THAT(stored->checkpoint(), succeeds());
    log_check sound{stored, end()};
    EXPECT_TRUE(sound.step().value());
    EXPECT_FALSE(sound.step().value());

    disk.contents(first_segment)[70] ^= 1;
    ASSERT_THAT(reopen(), succeeds());
    EXPECT_THAT(log_check(stored, end()).step(), fails_with(error_kind::malformed, "is damaged at byte 0"));
}

TEST_F(recovery, a_log_that_is_shorter_than_its_snapshot_forgets_what_it_lost) {
    add({"a=1"}, sequenced(5, 0));
    add({"b=2"}, sequenced(5, 1));
    ASSERT_THAT(stored->checkpoint(), succeeds());
    disk.contents(first_segment).pop_back();

    ASSERT_THAT(reopen(), succeeds());
    EXPECT_EQ(end(), 1);
    EXPECT_EQ(stored->summary().producers.find(5)->next_sequence, 1);
}

TEST_F(recovery, any_file_but_a_segment_is_made_again_as_it_was) {
    config.segment_bytes = 1024;
    add({"a=1"}, in_transaction(1, 0));
    add_numbered(15);
    epoch = 3;
    end_transaction(1, kafka::control_type::abort);
    add_numbered(15);
    ASSERT_THAT(stored->checkpoint(), succeeds());

    std::vector<std::string> paths = disk.paths_ending("index");
    paths.push_back(disk.paths_ending("leader-epoch-checkpoint").front());
    paths.push_back(disk.paths_ending(".snapshot").back());
    for (const std::string& path : paths) {
        const std::string before = std::exchange(disk.contents(path), "x");
        ASSERT_THAT(reopen(), succeeds());
        ASSERT_THAT(stored->checkpoint(), succeeds());
        EXPECT_EQ(disk.contents(path), before) << path;
    }
}

TEST_F(recovery, all_five_batches_of_a_producer_are_remembered_through_a_snapshot) {
    for (std::int32_t sequence = 0; sequence < 12; sequence += 2) {
        add({"a=1", "b=2"}, sequenced(5, sequence));
    }
    ASSERT_THAT(stored->checkpoint(), succeeds());
    ASSERT_THAT(reopen(), succeeds());

    const producer_table producers = stored->summary().producers;
    EXPECT_EQ(producers.find_original(batch_of({"a=1", "b=2"}, sequenced(5, 2)).header)->first_offset, 2);
    EXPECT_EQ(producers.find_original(batch_of({"a=1", "b=2"}, sequenced(5, 0)).header), nullptr);
}

// Gives the number of batches that were acknowledged before the disk died.
int write_until_dead(log_bench& bench) {
    int acknowledged = 0;
    for (; acknowledged < 25; ++acknowledged) {
        if (!bench.append(batch_of({fmt::format("k={:50}", acknowledged)}, sequenced(5, acknowledged)))) {
            break;
        }
        if (acknowledged % 7 == 6 && !bench.stored->checkpoint()) {
            return acknowledged + 1;
        }
    }
    return acknowledged;
}

TEST(crashes, a_kill_or_a_power_cut_at_any_step_loses_nothing_that_was_acknowledged) {
    for (const bool power_cut : {false, true}) {
        int step = 0;
        for (bool died = true; died; ++step) {
            SCOPED_TRACE(fmt::format("step {}, power cut {}", step, power_cut));
            log_bench bench;
            bench.config.segment_bytes = 1024;
            bench.disk.die_after(step);
            const int acknowledged = write_until_dead(bench);
            died = bench.disk.dead();
            power_cut ? bench.disk.cut_power() : bench.disk.revive();

            ASSERT_THAT(bench.reopen(), succeeds());
            const auto kept = static_cast<std::int32_t>(bench.end());
            ASSERT_THAT(kept, testing::AnyOf(acknowledged, acknowledged + 1));
            ASSERT_TRUE(kept == 0 || bench.stored->summary().producers.find(5)->next_sequence == kept);
            bench.add({"next=1"});
            ASSERT_THAT(bench.read_all(), SizeIs(kept + 1));
        }
        EXPECT_GT(step, 100);
    }
}

TEST(directories, one_is_refused_to_a_second_broker_another_node_and_an_older_format) {
    test::memory_disk disk;
    {
        const auto first = data_directory::open(disk, "/data", {"one", 3});
        EXPECT_THAT(data_directory::open(disk, "/data", {"two", 3}),
                    fails_with(error_kind::in_use, "another broker"));
    }
    disk.cut_power();
    EXPECT_EQ(data_directory::open(disk, "/data", {"two", 3}).value()->identity().cluster_id, "one");
    EXPECT_THAT(data_directory::open(disk, "/data", {"two", 4}),
                fails_with(error_kind::invalid, "--node-id 3"));

    disk.contents("/data/meta.properties") = "ferry.format=2\ncluster.id=one\nnode.id=3\n";
    EXPECT_THAT(data_directory::open(disk, "/data", {"two", 3}),
                fails_with(error_kind::unsupported, "newer ferry"));
    disk.contents("/data/meta.properties") = "version=1\ncluster.id=one\nnode.id=3\n";
    EXPECT_THAT(data_directory::open(disk, "/data", {"two", 3}),
                fails_with(error_kind::invalid, "Apache Kafka's"));
}

}  // namespace
}  // namespace ferry::broker
