#pragma once

#include "base/async/async_mutex.hpp"
#include "broker/metadata/controller.hpp"

namespace ferry::broker {

// Hands out producer ids from blocks that the controller reserves.
class producer_id_pool {
public:
    producer_id_pool(event_loop& loop, controller& cluster) : cluster_{cluster}, refilling_{loop} {}

    task<outcome<std::int64_t>> take() {
        const async_mutex::guard turn = co_await refilling_.lock();
        if (left_.count == 0) {
            const outcome<producer_id_block> block = co_await cluster_.reserve_producer_ids();
            if (!block) {
                // Every client retries on this code, which is why Kafka uses it here too.
                co_return refuse(error_code::coordinator_load_in_progress);
            }
            left_ = *block;
        }
        --left_.count;
        co_return left_.first++;
    }

private:
    controller& cluster_;
    async_mutex refilling_;
    producer_id_block left_;
};

}  // namespace ferry::broker
