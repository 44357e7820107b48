#include "replicator/lane/source/stripe_plan.hpp"

#include <random>

#include <gmock/gmock.h>

#include "kafka/records/batch_builder.hpp"
#include "tests/support/result_matchers.hpp"

namespace ferry::replicator {
namespace {

// A log whose batches change their size, so that the plan's guesses go wrong.
class uneven_log {
public:
    explicit uneven_log(std::mt19937& chance) {
        kafka::codec_set codecs;
        kafka::batch_builder builder{codecs};
        for (std::size_t value_bytes = 0; batches_.size() < 400; end_ += 5) {
            value_bytes = batches_.size() % 40 == 0 ? 20 + chance() % 400 : value_bytes;
            builder.begin({.base_offset = end_});
            for (int record = 0; record < 5; ++record) {
                builder.append(0, {.value = as_bytes(std::string(value_bytes, 'x'))});
            }
            batches_.push_back(builder.finish());
        }
    }

    [[nodiscard]] fetch::response_partition read(source_offset from, std::size_t bytes_max) const {
        std::string bytes;
        for (std::size_t index = from.value / 5; index < batches_.size() && bytes.size() < bytes_max;
             ++index) {
            bytes += as_text(batches_[index].view());
        }
        return {.high_watermark = end_,
                .last_stable_offset = end_,
                .records = shared_bytes::copy_of(bytes.substr(0, bytes_max))};
    }

private:
    std::vector<shared_bytes> batches_;
    std::int64_t end_ = 0;
};

TEST(stripe_plan, gives_the_whole_log_in_order_however_replies_arrive) {
    constexpr std::size_t stripe_bytes = 16 * kib;
    for (unsigned seed = 0; seed < 30; ++seed) {
        std::mt19937 chance{seed};
        const uneven_log log{chance};
        stripe_plan plan;
        batch_queue queue;
        plan.observe(log.read({0}, stripe_bytes));
        std::vector<stripe_plan::order> under_way;
        std::size_t most_under_way = 0;

        while (!plan.is_caught_up(queue.fetch_position())) {
            while (const auto order = under_way.size() < 8
                                          ? plan.next(queue.fetch_position(), stripe_bytes, true)
                                          : std::nullopt) {
                plan.begin(under_way.emplace_back(*order));
            }
            ASSERT_FALSE(under_way.empty()) << "it is stuck with seed " << seed;
            most_under_way = std::max(most_under_way, under_way.size());
            std::swap(under_way[chance() % under_way.size()], under_way.back());
            const source_offset from = under_way.back().from;
            under_way.pop_back();
            if (chance() % 10 == 0) {
                plan.give_up(from, 0);
            } else {
                plan.arrive(from, {log.read(from, stripe_bytes)});
            }
            while (const auto due = plan.take_due(queue.fetch_position())) {
                ASSERT_THAT(queue.accept(due->reply.records, kafka::committed_filter{{}}), test::succeeds());
            }
        }

        EXPECT_EQ(queue.size(), 400);
        EXPECT_EQ(most_under_way, 8);
    }
}

}  // namespace

}  // namespace ferry::replicator
