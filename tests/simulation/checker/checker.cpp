#include "tests/simulation/checker/checker.hpp"

#include <algorithm>

#include "tests/simulation/checker/evidence.hpp"

namespace ferry::simulation {
namespace {

void check_progress(const evidence& facts, verdict& found) {
    for (const event* wait : facts.all(event_kind::await)) {
        if (wait->outcome != call_outcome::ok) {
            found.add("stuck", "the wait for {} ran out", wait->what);
        }
    }
    const auto is_acknowledged = [](const event* send) { return send->outcome == call_outcome::ok; };
    if (std::ranges::none_of(facts.all(event_kind::send), is_acknowledged)) {
        found.add("idle-run", "no write was acknowledged, so nothing was tested");
    }
}

}  // namespace

std::string verdict::text() const {
    std::string lines;
    for (const auto& [name, found] : anomalies) {
        lines += fmt::format("{} ({}): {}\n", name, found.count, found.first);
    }
    return lines;
}

verdict judge(const history& events) {
    const evidence facts{events};
    verdict found;
    check_progress(facts, found);
    check_logs(facts, found);
    check_copies(facts, found);
    check_groups(facts, found);
    check_failovers(facts, found);
    return found;
}

}  // namespace ferry::simulation
