#include "replicator/service/health.hpp"

#include "base/text/printable.hpp"

namespace ferry::replicator {

bool is_healthy(flow_state state) {
    return state == flow_state::running || state == flow_state::paused || state == flow_state::standby ||
           state == flow_state::retired || state == flow_state::failed_over;
}

bool is_ready(flow_state state) {
    return is_healthy(state) || state == flow_state::degraded;
}

http::response health_page(std::span<const flow_status> flows, bool (*passes)(flow_state)) {
    http::response page;
    for (const flow_status& flow : flows) {
        page.status = passes(flow.state) ? page.status : 503;
        page.body += printable(fmt::format("{}: {}{}{}", flow.name, name_of(flow.state),
                                           flow.problem ? ": " : "", flow.problem.value_or("")));
        page.body += '\n';
    }
    return page;
}

}  // namespace ferry::replicator
