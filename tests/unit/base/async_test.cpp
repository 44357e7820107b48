#include <gmock/gmock.h>

#include "base/async/async_mutex.hpp"
#include "base/async/combinators.hpp"
#include "base/async/cross_thread.hpp"
#include "tests/support/simulated_loop.hpp"

namespace ferry::test {
namespace {

using testing::ElementsAre;

class coroutines : public testing::Test {
protected:
    task<int> after(duration span, int value) {
        co_await loop.sleep_for(span);
        finished.push_back(value);
        co_return value;
    }

    task<> note_when_notified(condition& signal, int value) {
        co_await signal.wait();
        finished.push_back(value);
    }

    task<> hold(async_mutex& mutex, int value) {
        const auto guard = co_await mutex.lock();
        finished.push_back(value);
        co_await loop.sleep_for(1s);
        finished.push_back(-value);
    }

    simulated_loop loop;
    std::vector<int> finished;
};

TEST_F(coroutines, when_all_overlaps_its_tasks_and_keeps_their_order) {
    const instant start = loop.now();
    std::vector<task<int>> tasks;
    tasks.push_back(after(3s, 1));
    tasks.push_back(after(1s, 2));

    EXPECT_THAT(block_on(loop, when_all(loop, std::move(tasks))), ElementsAre(1, 2));
    EXPECT_THAT(finished, ElementsAre(2, 1));
    EXPECT_EQ(loop.now() - start, 3s);
}

TEST_F(coroutines, a_deadline_cancels_only_a_task_that_is_late) {
    EXPECT_EQ(block_on(loop, with_deadline(loop, loop.now() + 2s, after(1s, 1))), 1);
    EXPECT_EQ(block_on(loop, with_deadline(loop, loop.now() + 2s, after(3s, 2))), std::nullopt);
    loop.run_for(10s);
    EXPECT_THAT(finished, ElementsAre(1));
}

TEST_F(coroutines, a_task_cancelled_after_it_was_woken_does_not_run) {
    condition signal{loop};
    task_group kept{loop};
    task_group cancelled{loop};
    cancelled.spawn(note_when_notified(signal, 1));
    kept.spawn(note_when_notified(signal, 2));
    loop.run_for(1s);

    signal.notify_all();
    cancelled.cancel();
    loop.run_for(1s);
    EXPECT_THAT(finished, ElementsAre(2));
}

TEST_F(coroutines, a_mutex_is_released_when_its_holder_is_cancelled) {
    async_mutex mutex{loop};
    task_group first{loop};
    task_group others{loop};
    first.spawn(hold(mutex, 1));
    others.spawn(hold(mutex, 2));
    others.spawn(hold(mutex, 3));
    loop.run_for(500ms);

    first.cancel();
    block_on(loop, others.join());
    EXPECT_THAT(finished, ElementsAre(1, 2, -2, 3, -3));
}

TEST_F(coroutines, blocking_work_outlives_a_cancelled_caller) {
    auto runs = std::make_shared<int>(0);
    EXPECT_EQ(block_on(loop, with_deadline(loop, loop.now(), run_blocking(loop, [runs] { return ++*runs; }))),
              std::nullopt);
    loop.run_for(1s);
    EXPECT_EQ(*runs, 1);
}

}  // namespace
}  // namespace ferry::test
