#include "replicator/config/topology.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "replicator/config/name_family.hpp"

namespace ferry::replicator {
namespace {

// Two such flows tell each other's records by their producer ids, and send none back.
bool is_two_way_pair(const flow_settings& one, const flow_settings& other) {
    return one.naming == topic_naming::same && other.naming == topic_naming::same &&
           is_one_cluster(one.source, other.target) && !is_one_cluster(one.source, one.target);
}

// Follows families of names from flow to flow, to see whether one comes back to where it has been.
class loop_search {
public:
    loop_search(std::span<const flow_settings> flows, std::span<const family_filter> filters)
        : flows_{flows}, filters_{filters} {}

    std::optional<topology_finding> run() {
        for (std::size_t first = 0; first < flows_.size() && !found_; ++first) {
            follow(first, {});
        }
        return found_;
    }

private:
    // The number of routes grows with the factorial of a mesh's size.
    static constexpr std::size_t steps_max = 1'000'000;

    void follow(std::size_t index, const name_family& names) {
        const flow_settings& flow = flows_[index];
        const bool repeated = std::ranges::count(route_, index) > 0;
        route_.push_back(index);
        for (const family_filter::copied& copy : filters_[index].copies_of(names)) {
            if (!route_lets_through(copy.on_target)) {
                continue;
            }
            // A renamed copy beside its original is what the user asked for, if it goes no further.
            const bool meant = flow.naming == topic_naming::prefix &&
                               (copy.named || is_one_cluster(flow.source, flow.target));
            if (!found_ && (repeated || (!meant && has_visited(flow.target)))) {
                found_ = {index, true, explain(copy.on_target)};
            }
            if (!found_ && ++steps_ > steps_max) {
                found_ = {index, true,
                          "the flows have too many routes to rule out a loop. Use `naming: prefix` in all"};
            }
            for (std::size_t next = 0; next < flows_.size() && !found_; ++next) {
                if (is_one_cluster(flow.target, flows_[next].source) &&
                    !is_two_way_pair(flow, flows_[next])) {
                    follow(next, copy.on_target);
                }
            }
        }
        route_.pop_back();
    }

    // A later flow may have narrowed the family to names that an earlier one excludes.
    [[nodiscard]] bool route_lets_through(name_family names) const {
        for (auto hop = route_.rbegin(); hop != route_.rend(); ++hop) {
            names = filters_[*hop].originals_of(names);
            if (filters_[*hop].copies_of(names).empty()) {
                return false;
            }
        }
        return true;
    }

    [[nodiscard]] bool has_visited(const kafka::cluster_settings& cluster) const {
        return std::ranges::any_of(
            route_, [&](std::size_t hop) { return is_one_cluster(flows_[hop].source, cluster); });
    }

    [[nodiscard]] std::string explain(const name_family& returning) const {
        const flow_settings& last = flows_[route_.back()];
        if (is_one_cluster(last.source, last.target)) {
            return fmt::format(
                "{} reads and writes one cluster, and could copy its own copies. Use `naming: "
                "prefix`, and `topics` that do not match names that start with \"{}{}\"",
                last.name, last.source.alias, last.separator);
        }
        std::vector<std::string_view> names;
        names.reserve(route_.size());
        for (const std::size_t hop : route_) {
            names.emplace_back(flows_[hop].name);
        }
        return fmt::format(
            "records could return to {} through {}, as topics \"{}\". Use `naming: prefix` and "
            "one alias a cluster in all of these flows, or `topics` that start differently",
            last.target.alias, fmt::join(names, " and "), returning.text());
    }

    std::span<const flow_settings> flows_;
    std::span<const family_filter> filters_;
    std::vector<std::size_t> route_;
    std::size_t steps_ = 0;
    std::optional<topology_finding> found_;
};

// Then each name lists the clusters that it has been on, and no pattern takes it back to one.
bool prefixes_show_every_origin(std::span<const flow_settings> flows) {
    std::vector<const kafka::cluster_settings*> clusters;
    for (const flow_settings& flow : flows) {
        if (flow.naming != topic_naming::prefix || flow.separator != flows.front().separator) {
            return false;
        }
        clusters.insert(clusters.end(), {&flow.source, &flow.target});
    }
    return std::ranges::none_of(clusters, [&](const auto* one) {
        return std::ranges::any_of(clusters, [&](const auto* other) {
            return one->alias != other->alias && is_one_cluster(*one, *other);
        });
    });
}

struct writer {
    const flow_settings& flow;
    std::vector<family_filter::copied> copies;
};

// Whether the flow would write this very topic, if its source had the original.
bool would_write(const flow_settings& flow, const std::string& copy) {
    const topic_selector selector{without_renames(flow)};
    const std::string prefix = selector.target_name("");
    return copy.starts_with(prefix) && selector.select(copy.substr(prefix.size())).selected;
}

bool repeats_a_pattern(const flow_settings& one, const flow_settings& other) {
    return one.naming == other.naming && one.exclude_topics == other.exclude_topics &&
           std::ranges::find_first_of(one.topics, other.topics) != one.topics.end();
}

// Whether records that one flow reads can also reach the other's source, under the same names.
bool feeds(std::span<const flow_settings> flows, const flow_settings& one, const flow_settings& other) {
    std::vector<const kafka::cluster_settings*> reached{&one.source};
    for (std::size_t next = 0; next < reached.size(); ++next) {
        for (const flow_settings& hop : flows) {
            const auto is_its_target = [&](const auto* known) { return is_one_cluster(*known, hop.target); };
            if (hop.naming == topic_naming::same && is_one_cluster(hop.source, *reached[next]) &&
                !is_one_cluster(hop.target, one.target) && std::ranges::none_of(reached, is_its_target)) {
                reached.push_back(&hop.target);
            }
        }
    }
    return std::ranges::any_of(reached,
                               [&](const auto* known) { return is_one_cluster(*known, other.source); });
}

std::optional<topology_finding> find_shared_copy(std::span<const flow_settings> flows, std::size_t index,
                                                 const writer& later, const writer& earlier) {
    const bool one_source = feeds(flows, later.flow, earlier.flow) || feeds(flows, earlier.flow, later.flow);
    const bool renames = !later.flow.renames.empty() || !earlier.flow.renames.empty();
    std::optional<topology_finding> risk;
    for (const auto& [mine, named_by_me] : later.copies) {
        for (const auto& [theirs, named_by_them] : earlier.copies) {
            const name_family& shared = mine.exact || mine.stem.size() > theirs.stem.size() ? mine : theirs;
            if (!mine.overlaps(theirs) || (shared.exact && !(would_write(later.flow, shared.stem) &&
                                                             would_write(earlier.flow, shared.stem)))) {
                continue;
            }
            const bool certain =
                !renames && ((named_by_me && named_by_them) ||
                             (one_source && (shared.exact || repeats_a_pattern(later.flow, earlier.flow))));
            risk = {index, certain,
                    fmt::format("{} and {} {} both write \"{}\" on {}, and a copy can have only one writer. "
                                "Keep them apart with `topics`, `exclude_topics` or `naming`",
                                earlier.flow.name, later.flow.name, certain ? "would" : "might",
                                shared.text(), later.flow.target.alias)};
            if (certain) {
                return risk;
            }
        }
    }
    return risk;
}

std::optional<topology_finding> find_clash(std::span<const flow_settings> flows, std::size_t index,
                                           const writer& later, const writer& earlier) {
    if (later.flow.name == earlier.flow.name) {
        return {{index, true,
                 fmt::format("another flow is also called {}; give this one a `name`", later.flow.name)}};
    }
    if (!is_one_cluster(later.flow.target, earlier.flow.target)) {
        return std::nullopt;
    }
    if (later.flow.journal_topic == earlier.flow.journal_topic) {
        return {{index, true,
                 fmt::format("{} also keeps its journal in {}; each flow needs its own `journal_topic`",
                             earlier.flow.name, later.flow.journal_topic)}};
    }
    return find_shared_copy(flows, index, later, earlier);
}

}  // namespace

bool is_one_cluster(const kafka::cluster_settings& one, const kafka::cluster_settings& other) {
    return one.alias == other.alias ||
           std::ranges::find_first_of(one.bootstrap, other.bootstrap) != one.bootstrap.end();
}

std::vector<topology_finding> examine_topology(std::span<const flow_settings> flows) {
    std::vector<family_filter> filters;
    std::vector<writer> writers;
    std::vector<topology_finding> findings;
    for (const flow_settings& flow : flows) {
        const writer later{flow, filters.emplace_back(flow).copies_of({})};
        for (const writer& earlier : writers) {
            if (auto clash = find_clash(flows, writers.size(), later, earlier)) {
                findings.push_back(*std::move(clash));
            }
        }
        writers.push_back(later);
    }
    if (!prefixes_show_every_origin(flows)) {
        if (auto loop = loop_search{flows, filters}.run()) {
            findings.push_back(*std::move(loop));
        }
    }
    return findings;
}

}  // namespace ferry::replicator
