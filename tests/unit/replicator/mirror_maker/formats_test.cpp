#include "checkpoint/mirror_maker/formats.hpp"

#include <gmock/gmock.h>

namespace ferry::checkpoint::mirror_maker {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(saved_progress, is_read_with_or_without_an_envelope_and_only_for_its_owner) {
    const progress_owner owner{"copier", "east"};
    const keyed_record written = progress_record(owner, {{"orders", 3}, 41});
    EXPECT_EQ(read_progress(owner, written)->last_copied, 41);
    EXPECT_EQ(read_progress(
                  owner, {R"({"schema":null,"payload":)" + written.key + "}", R"({"payload":{"offset":7}})"})
                  ->last_copied,
              7);
    EXPECT_EQ(read_progress(owner, {written.key, std::nullopt})->last_copied, std::nullopt);
    EXPECT_FALSE(read_progress({"other", "east"}, written));
    EXPECT_FALSE(read_progress({"copier", "north"}, written));
    EXPECT_FALSE(read_progress(owner, {std::string(100'000, '['), "{"}));
}

TEST(task_assignment, follows_fewer_tasks_and_a_deleted_connector) {
    task_assignment tasks{"copier"};
    tasks.apply({"task-copier-0", R"({"properties":{"task.assigned.partitions":"a-b-0,c-12"}})"});
    tasks.apply({"task-copier-1", R"({"properties":{"task.assigned.partitions":"d-0"}})"});
    tasks.apply({"task-copier-2-0", R"({"properties":{"task.assigned.partitions":"another-0"}})"});
    EXPECT_THAT(tasks.topics(), ElementsAre("a-b", "c", "d"));
    tasks.apply({"commit-copier", R"({"tasks":1})"});
    EXPECT_THAT(tasks.topics(), ElementsAre("a-b", "c"));
    tasks.apply({"connector-copier", std::nullopt});
    EXPECT_THAT(tasks.topics(), IsEmpty());
}

}  // namespace
}  // namespace ferry::checkpoint::mirror_maker
