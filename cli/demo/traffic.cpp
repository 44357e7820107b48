#include "cli/demo/traffic.hpp"

#include <array>
#include <cmath>

#include "base/log.hpp"
#include "kafka/client/log_access.hpp"
#include "kafka/wire/create_topics.hpp"

namespace ferry::cli {
namespace {

constexpr duration round_interval = 50ms;

}  // namespace

task<result<>> demo_traffic::create_topic() {
    // A demo that is left running must not fill the disk.
    const kafka::wire::create_topics::request request{
        .topics = {{.name = std::string{topic},
                    .num_partitions = partitions,
                    .replication_factor = -1,
                    .configs = {{"retention.bytes", "67108864"}, {"segment.bytes", "16777216"}}}}};
    CO_TRY_ASSIGN(const auto reply, co_await cluster_.ask_controller(request));
    const kafka::error_code code = reply.topics.at(0).error_code;
    co_return code == kafka::error_code::topic_already_exists ? result<>{} : kafka::check(code);
}

task<> demo_traffic::run() {
    event_loop& loop = cluster_.env().loop;
    bool failing = false;
    for (std::int64_t round = 0;; ++round) {
        const double wave = std::sin(static_cast<double>(round) / 100);
        const result<> written = co_await write_round(std::lround(12 + 6 * wave));
        if (!written && !failing) {
            log::warning("the demo's orders are refused: {}", written.error().message);
        }
        failing = !written;
        co_await loop.sleep_for(round_interval);
    }
}

task<result<>> demo_traffic::write_round(std::int64_t orders_each) {
    const std::string name{topic};
    if (cluster_.view().topic(name) == nullptr) {
        CO_TRY(co_await cluster_.refresh({name}));
    }
    for (std::int32_t index = 0; index < partitions; ++index) {
        const auto written = co_await kafka::append_batch(cluster_, {name, index}, make_orders(orders_each));
        if (!written) {
            CO_TRY(co_await cluster_.refresh({name}));
            co_return fail(written.error());
        }
        acknowledged_ += orders_each;
    }
    co_return {};
}

shared_bytes demo_traffic::make_orders(std::int64_t count) {
    static constexpr std::array items{"anchor", "compass", "lantern", "oar", "rope", "sail"};
    random_source& random = cluster_.env().random;
    builder_.begin({.codec = kafka::compression::lz4});
    for (std::int64_t i = 0; i < count; ++i) {
        const std::string key = fmt::format("order-{}", next_order_);
        const std::string value = fmt::format(R"({{"order": {}, "item": "{}", "cents": {}}})", next_order_++,
                                              items[random.below(items.size())], 100 + random.below(9900));
        builder_.append(to_millis(cluster_.env().loop.wall_now()),
                        {.key = as_bytes(key), .value = as_bytes(value)});
    }
    return builder_.finish();
}

}  // namespace ferry::cli
