#pragma once

#include <unordered_set>

#include "base/async/async_mutex.hpp"
#include "kafka/wire/fetch.hpp"
#include "replicator/origins/upstream.hpp"

namespace ferry::replicator {

// When this many producers are known to be applications, they are forgotten and looked up again.
inline constexpr std::size_t known_producers_max = 100'000;

// With unchanged names a topic holds the source's own records and copies from the target. The batch's
// producer id tells them apart, so no header is added.
class origin_filter {
public:
    origin_filter(kafka::cluster& source, const flow_settings& flow)
        : needed_{flow.naming == topic_naming::same}, upstream_{source, flow}, learning_{source.env().loop} {}

    // Ends once every producer in the reply is accounted for.
    task<result<>> account_for(const kafka::wire::fetch::response& reply, std::string target_cluster_id);

    // The producers whose batches came from the target.
    [[nodiscard]] const std::unordered_set<std::int64_t>& returning() const { return returning_; }

private:
    [[nodiscard]] std::unordered_set<std::int64_t> strangers_in(
        const kafka::wire::fetch::response& reply) const;

    bool needed_;
    upstream upstream_;
    std::unordered_set<std::int64_t> returning_;
    std::unordered_set<std::int64_t> carried_;
    async_mutex learning_;
};

}  // namespace ferry::replicator
