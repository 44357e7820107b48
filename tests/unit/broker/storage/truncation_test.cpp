#include "tests/unit/broker/storage/log_fixture.hpp"

namespace ferry::broker {
namespace {

void fill_several_segments(log_bench& bench) {
    bench.config.segment_bytes = 350;
    bench.reopen().value();
    bench.add_numbered(12);
    bench.stored->checkpoint().value();
}

TEST(truncation, leaves_any_first_part_and_goes_on_from_there) {
    for (std::int64_t cut = 1; cut < 12; ++cut) {
        log_bench bench;
        fill_several_segments(bench);
        texts expected = bench.read_all();
        expected.resize(cut);
        ASSERT_THAT(bench.stored->truncate_to(cut, bench.config, bench.now_ms), succeeds());
        EXPECT_EQ(bench.read_all(), expected);
        bench.add_numbered(1);
        bench.disk.cut_power();
        ASSERT_THAT(bench.reopen(), succeeds());
        EXPECT_THAT(bench.read_all(), SizeIs(cut + 1));
    }
}

TEST(truncation, that_a_power_cut_ends_at_any_point_leaves_no_hole) {
    for (int changes = 0;; ++changes) {
        log_bench bench;
        fill_several_segments(bench);
        bench.disk.die_after(changes);
        const bool is_done = bench.stored->truncate_to(2, bench.config, bench.now_ms).has_value();
        bench.disk.revive();
        bench.disk.cut_power();
        ASSERT_THAT(bench.reopen(), succeeds()) << changes;
        EXPECT_THAT(bench.read_all(), SizeIs(bench.end()));
        if (is_done) {
            EXPECT_EQ(bench.end(), 2);
            break;
        }
    }
}

TEST(truncation, a_log_can_restart_beyond_its_end) {
    log_bench bench;
    fill_several_segments(bench);
    ASSERT_THAT(bench.stored->restart_at(100, bench.now_ms), succeeds());
    bench.add_numbered(1);
    bench.disk.cut_power();
    ASSERT_THAT(bench.reopen(), succeeds());
    EXPECT_EQ(bench.stored->summary().start_offset, 100);
    EXPECT_THAT(bench.read_all(), SizeIs(1));
}

}  // namespace
}  // namespace ferry::broker
