#pragma once

#include "kafka/client/cluster.hpp"
#include "kafka/records/batch_builder.hpp"

namespace ferry::cli {

// A made-up shop that writes its orders to one cluster, at a rate that rises and falls.
class demo_traffic {
public:
    static constexpr std::string_view topic = "orders";
    static constexpr std::int32_t partitions = 4;

    demo_traffic(environment& env, kafka::cluster_settings cluster, std::int64_t first_order = 1)
        : cluster_{env, std::move(cluster)}, next_order_{first_order} {}

    // A topic that is already there is no error.
    task<result<>> create_topic();
    // Until it is cancelled. A write that fails is not repeated: there will be more orders.
    task<> run();
    // One batch to each partition.
    task<result<>> write_round(std::int64_t orders_each);

    [[nodiscard]] std::int64_t acknowledged() const { return acknowledged_; }

private:
    shared_bytes make_orders(std::int64_t count);

    kafka::cluster cluster_;
    kafka::codec_set codecs_;
    kafka::batch_builder builder_{codecs_};
    std::int64_t next_order_;
    std::int64_t acknowledged_ = 0;
};

}  // namespace ferry::cli
