#include "cli/demo/order_reader.hpp"

#include "cli/demo/traffic.hpp"
#include "replicator/failover/verify/record_cursor.hpp"

namespace ferry::cli {

task<result<order_keys>> order_reader::read_all() {
    kafka::group_offsets offsets;
    order_keys keys;
    CO_TRY(co_await read_on(offsets, keys));
    co_return keys;
}

task<result<>> order_reader::consume(std::string group, order_keys& keys) {
    CO_TRY(co_await cluster_.refresh({}));
    auto offsets = (co_await kafka::fetch_group_offsets(cluster_, {group})).at(group);
    // A new broker takes a moment to set its coordinator up.
    for (int tries = 0; !offsets && kafka::is_retriable(kafka::code_of(offsets.error())) && tries < 200;
         ++tries) {
        co_await cluster_.env().loop.sleep_for(50ms);
        offsets = (co_await kafka::fetch_group_offsets(cluster_, {group})).at(group);
    }
    CO_TRY(offsets);
    CO_TRY(co_await read_on(*offsets, keys));
    co_return (co_await kafka::commit_group_offsets(cluster_, {{group, *offsets}})).at(group);
}

task<result<>> order_reader::read_on(kafka::group_offsets& offsets, order_keys& keys) {
    const std::string topic{demo_traffic::topic};
    CO_TRY(co_await cluster_.refresh({topic}));
    kafka::codec_set codecs;
    for (std::int32_t number = 0; number < demo_traffic::partitions; ++number) {
        std::int64_t& next = offsets.try_emplace({topic, number}, 0).first->second.offset;
        replicator::record_cursor cursor{cluster_, codecs, {topic, number}, next, INT64_MAX};
        for (;; cursor.pop()) {
            CO_TRY_ASSIGN(const replicator::kept_record* order, co_await cursor.peek());
            if (order == nullptr) {
                break;
            }
            keys.insert(order->key.value_or(""));
            next = order->offset + 1;
        }
    }
    co_return {};
}

}  // namespace ferry::cli
