#pragma once

#include <functional>

#include "tests/simulation/checker/history.hpp"
#include "tests/simulation/scenario/plan.hpp"

namespace ferry::simulation {

// The same plan gives the same history. `listener` hears of each event as it happens.
history simulate(const plan& chosen, std::function<void(const event&)> listener = {});

// How many events of the kind have that outcome and, if it is given, that `what`.
int count_of(const history& events, event_kind kind, std::string_view what = {},
             call_outcome outcome = call_outcome::ok);

}  // namespace ferry::simulation
