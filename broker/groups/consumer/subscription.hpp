#pragma once

#include <functional>
#include <set>

#include "broker/log/refusal.hpp"
#include "broker/metadata/cluster_image.hpp"

namespace ferry::broker {

// Whether a member may know of a topic. An empty one lets all pass.
using topic_filter = std::function<bool(std::string_view topic)>;

// Finds the topics that members subscribe to, by name or by pattern. Make one for each look at the cluster.
class subscription_resolver {
public:
    explicit subscription_resolver(const cluster_image& cluster) : cluster_{cluster} {}

    // Those that exist. The pattern finds only what the member sees.
    std::set<kafka::uuid> resolve(const std::vector<std::string>& names,
                                  const std::optional<std::string>& pattern, const topic_filter& sees = {});

private:
    const cluster_image& cluster_;
    std::map<std::string, std::vector<const topic_info*>> matches_;  // Members tend to share their pattern.
};

outcome<> check_subscription_pattern(const std::string& pattern);

}  // namespace ferry::broker
