#include "checkpoint/notice_board.hpp"

#include "checkpoint/control_log.hpp"
#include "kafka/client/leader_queries.hpp"
#include "tests/unit/checkpoint/on_a_broker.hpp"

namespace ferry::checkpoint {
namespace {

using notice_board_test = test::on_a_broker;

TEST_F(notice_board_test, a_reader_gets_what_others_post_after_its_first_look_whatever_the_size) {
    notice_board author{*kafka, "journal"};
    notice_board reader{*kafka, "journal"};
    ASSERT_THAT(run(author.post("too old")), test::succeeds());
    EXPECT_TRUE(run(reader.read()).value().empty());
    const std::string large(3 * mib, 'x');

    ASSERT_THAT(run(author.post(large)), test::succeeds());
    ASSERT_THAT(run(reader.post("its own")), test::succeeds());
    ASSERT_THAT(run(author.post("small")), test::succeeds());

    const std::vector<posting> found = run(reader.read()).value();
    ASSERT_EQ(found.size(), 2);
    EXPECT_TRUE(found[0].content == large);
    EXPECT_EQ(found[1].content, "small");
}

TEST_F(notice_board_test, trimming_leaves_what_was_read_since_the_last_trim) {
    notice_board board{*kafka, "journal"};
    for (const char* content : {"first", "second"}) {
        ASSERT_THAT(run(board.post(content)), test::succeeds());
        ASSERT_THAT(run(board.read()), test::succeeds());
        ASSERT_THAT(run(board.trim()), test::succeeds());
    }
    EXPECT_EQ(run(kafka::list_offset(*kafka, {"journal", board_partition}, kafka::earliest_offset,
                                     kafka::isolation::read_committed))
                  .value(),
              1);
}

}  // namespace
}  // namespace ferry::checkpoint
