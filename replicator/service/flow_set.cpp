#include "replicator/service/flow_set.hpp"

#include <algorithm>

#include "base/async/combinators.hpp"
#include "base/text/nearest.hpp"
#include "base/text/quantities.hpp"

namespace ferry::replicator {

task<> flow_set::remove(std::vector<std::string> names, instant deadline) {
    const auto is_named = [&](const auto& flow) { return std::ranges::count(names, flow->name()) > 0; };
    std::vector<task<>> stopping;
    for (const auto& flow : flows_) {
        if (is_named(flow)) {
            stopping.push_back(flow->stop(deadline));
        }
    }
    co_await when_all(loop_, std::move(stopping));
    std::erase_if(flows_, is_named);
}

std::vector<std::shared_ptr<flow_control>> flow_set::all() const {
    std::vector<std::shared_ptr<flow_control>> flows;
    for (const auto& flow : flows_) {
        flows.push_back(flow);
        if (auto reverse = flow->reverse()) {
            flows.push_back(std::move(reverse));
        }
    }
    return flows;
}

result<std::shared_ptr<flow_control>> flow_set::find(std::string_view name) const {
    std::vector<std::string> names;
    for (const auto& flow : all()) {
        if (flow->name() == name) {
            return flow;
        }
        names.push_back(flow->name());
    }
    constexpr std::size_t quoted_length_max = 256;
    return fail(error_kind::not_found, "this instance has no flow \"{}\"; {}",
                name.substr(0, quoted_length_max), suggestion(name, names));
}

task<flow_status> flow_set::status_of(std::shared_ptr<flow_control> flow) {
    if (auto status = co_await with_deadline(loop_, loop_.now() + status_time_max, flow->status())) {
        status->config_problem = config_problem_;
        co_return *std::move(status);
    }
    co_return flow_status{
        .name = flow->name(),
        .state = flow_state::stalled,
        .problem = fmt::format("the flow gave no status within {}. If that lasts, restart ferry",
                               duration_text(status_time_max))};
}

task<std::vector<flow_status>> flow_set::statuses() {
    std::vector<task<flow_status>> asking;
    for (const auto& flow : all()) {
        asking.push_back(status_of(flow));
    }
    return when_all(loop_, std::move(asking));
}

std::size_t partitions_in(const std::vector<flow_status>& statuses) {
    std::size_t count = 0;
    for (const flow_status& flow : statuses) {
        count += flow.partitions.size();
    }
    return count;
}

task<bool> flow_set::stop(instant deadline) {
    // The flows get a little less, so that one that uses all of its time does not count as late.
    constexpr duration margin = 200ms;
    std::vector<task<>> stopping;
    stopping.reserve(flows_.size());
    for (const auto& flow : flows_) {
        stopping.push_back(flow->stop(deadline - margin));
    }
    co_return (co_await with_deadline(loop_, deadline, when_all(loop_, std::move(stopping)))).has_value();
}

}  // namespace ferry::replicator
