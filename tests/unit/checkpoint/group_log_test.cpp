#include "checkpoint/group_log.hpp"

#include "kafka/client/leader_queries.hpp"
#include "tests/unit/checkpoint/on_a_broker.hpp"

namespace ferry::checkpoint {
namespace {

using test::succeeds;

class group_log_test : public test::on_a_broker {
protected:
    static synced_groups at(std::int64_t offset, std::string metadata = "") {
        return {
            {"billing",
             {{{{"orders", 0}, {{offset}, {offset + 1}, {-1}, std::move(metadata)}}, {{"orders", 1}, {}}}}}};
    }

    synced_groups read_afresh() {
        group_log reader{*kafka, "journal"};
        EXPECT_THAT(run(reader.catch_up()), succeeds());
        return reader.groups();
    }
};

TEST_F(group_log_test, a_writer_that_has_missed_a_write_changes_nothing) {
    group_log owner{*kafka, "journal"};
    group_log zombie{*kafka, "journal"};
    ASSERT_THAT(run(owner.catch_up()), succeeds());
    ASSERT_THAT(run(zombie.catch_up()), succeeds());

    ASSERT_THAT(run(owner.write(at(20))), succeeds());
    EXPECT_THAT(run(zombie.write(at(10))), test::fails_with(error_kind::in_use, "first"));

    EXPECT_EQ(read_afresh(), at(20));
    ASSERT_THAT(run(owner.catch_up()), succeeds());
    EXPECT_THAT(run(owner.write({{"billing", {}}})), succeeds());
    EXPECT_EQ(read_afresh(), synced_groups{});
}

TEST_F(group_log_test, it_stays_short_and_keeps_a_group_that_never_changes) {
    group_log writer{*kafka, "journal"};
    group_log follower{*kafka, "journal"};
    ASSERT_THAT(run(writer.catch_up()), succeeds());
    ASSERT_THAT(run(writer.write({{"quiet", {.moved = true}}})), succeeds());
    ASSERT_THAT(run(follower.catch_up()), succeeds());
    for (int round = 0; round < 100; ++round) {
        ASSERT_THAT(run(writer.write(at(round, std::string(30'000, 'm')))), succeeds());
        ASSERT_THAT(run(writer.compact_if_due()), succeeds());
    }

    EXPECT_GT(run(kafka::list_offset(*kafka, {"journal", 1}, kafka::earliest_offset, {})).value(), 60);
    EXPECT_TRUE(read_afresh().at("quiet").moved);
    EXPECT_EQ(read_afresh(), writer.groups());
    ASSERT_THAT(run(follower.catch_up()), succeeds());
    EXPECT_EQ(follower.groups(), writer.groups());
}

}  // namespace
}  // namespace ferry::checkpoint
