#pragma once

#include <set>

#include "kafka/client/group_queries.hpp"

namespace ferry::cli {

using order_keys = std::multiset<std::string>;

// Reads the shop's orders in one region, as far as they are committed.
class order_reader {
public:
    order_reader(environment& env, kafka::cluster_settings cluster) : cluster_{env, std::move(cluster)} {}

    task<result<order_keys>> read_all();
    // Adds what the group has not read yet, and commits.
    task<result<>> consume(std::string group, order_keys& keys);

private:
    // Moves the offsets to the ends.
    task<result<>> read_on(kafka::group_offsets& offsets, order_keys& keys);

    kafka::cluster cluster_;
};

}  // namespace ferry::cli
