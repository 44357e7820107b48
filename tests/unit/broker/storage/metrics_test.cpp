#include <gtest/gtest.h>

#include "broker/partitions/partition_metrics.hpp"

namespace ferry::broker {
namespace {

TEST(under_replicated_partitions, are_counted_once_by_their_leader) {
    cluster_image image;
    image.topics["orders"].partitions = {{.replicas = {0, 1}, .in_sync = {0, 1}, .leader = 0},
                                         {.replicas = {0, 1}, .in_sync = {0}, .leader = 0},
                                         {.replicas = {1, 0, 2}, .in_sync = {1, 0}, .leader = 1},
                                         {.replicas = {1, 2}, .in_sync = {1}, .leader = 1}};
    const auto counted_by = [&](std::int32_t node) {
        return replication_metrics(image, node, false).at(0).metric.at(0).gauge.value;
    };

    EXPECT_EQ(counted_by(0), 1);
    EXPECT_EQ(counted_by(1), 2);
    EXPECT_EQ(counted_by(2), 0);
}

}  // namespace
}  // namespace ferry::broker
