#pragma once

#include <functional>
#include <map>

#include "tests/simulation/checker/history.hpp"
#include "tests/simulation/scenario/plan.hpp"

namespace ferry::simulation {

// The same plan gives the same history. `listener` hears of each event as it happens.
history simulate(const plan& chosen, std::function<void(const event&)> listener = {});

// By path, what a region's disk holds at the end of that run.
std::map<std::string, std::string> files_after(const plan& chosen, const std::string& region);

// How many events of the kind have that outcome and, if it is given, that `what`.
int count_of(const history& events, event_kind kind, std::string_view what = {},
             call_outcome outcome = call_outcome::ok);

}  // namespace ferry::simulation
