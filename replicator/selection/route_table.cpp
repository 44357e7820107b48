#include "replicator/selection/route_table.hpp"

#include <algorithm>
#include <deque>
#include <set>

namespace ferry::replicator {

bool operator==(const shared_routes& left, const shared_routes& right) {
    return left.table && right.table ? *left.table == *right.table : left.table == right.table;
}

route_table::route_table(std::span<const flow_settings> flows) {
    for (const flow_settings& flow : flows) {
        if (flow.naming == topic_naming::prefix && flow.renames.empty()) {
            hops_.push_back(
                {flow.name, flow.source.alias, flow.target.alias, flow.prefix(), topic_patterns{flow}});
            rules_.insert(rules_.end(), {{flow.name, flow.source.alias, flow.target.alias, flow.prefix()},
                                         flow.topics,
                                         flow.exclude_topics});
        }
    }
}

bool route_table::has_flow_into(const std::string& alias) const {
    return std::ranges::count(hops_, alias, &hop::to) > 0;
}

route_table::placed_topic route_table::origin_of(placed_topic copy) const {
    while (true) {
        const auto brought_it = [&](const hop& each) {
            return each.to == copy.cluster && copy.name.starts_with(each.prefix);
        };
        const auto last = std::ranges::find_if(hops_, brought_it);
        if (last == hops_.end()) {
            return copy;
        }
        copy = {last->from, copy.name.substr(last->prefix.size())};
    }
}

std::optional<std::string> route_table::other_route(const std::string& flow, std::string_view topic) const {
    const auto own = std::ranges::find(hops_, flow, &hop::flow);
    if (own == hops_.end()) {
        return std::nullopt;
    }
    const placed_topic origin = origin_of({own->from, std::string{topic}});
    std::set<std::string> reached{origin.cluster};
    for (std::deque<placed_topic> frontier{origin}; origin.name != topic && !frontier.empty();
         frontier.pop_front()) {
        const placed_topic here = frontier.front();
        for (const hop& next : hops_) {
            if (next.from != here.cluster || !next.patterns.apply(here.name).selected ||
                !reached.insert(next.to).second) {
                continue;
            }
            frontier.push_back({next.to, next.prefix + here.name});
            if (next.to != own->to) {
                continue;
            }
            if (next.flow == flow && here.name == topic) {
                return std::nullopt;
            }
            return fmt::format("its records reach {} through {}, as {}", own->to, next.flow,
                               frontier.back().name);
        }
    }
    return std::nullopt;
}

}  // namespace ferry::replicator
