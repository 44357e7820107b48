#pragma once

#include <memory>

#include "base/async/task.hpp"
#include "base/io/environment.hpp"
#include "replicator/config/settings.hpp"
#include "replicator/lane/lane_plan.hpp"
#include "replicator/lane/lane_report.hpp"

namespace ferry::replicator {

// A lane on a thread of its own, as seen from the flow's loop. Destroying it ends the lane wherever it is,
// which the target sees as a crash.
class lane_thread {
public:
    lane_thread(environment& home, const flow_settings& flow, std::int32_t index,
                std::shared_ptr<const lane_plan> plan);
    ~lane_thread();

    void follow(std::shared_ptr<const lane_plan> plan);
    void confirm_ownership(instant as_of);
    task<lane_report> report();
    // Ends once what was under way is committed, or at the deadline.
    task<> stop(instant deadline);

private:
    struct resident;

    event_loop& home_;
    std::unique_ptr<resident> resident_;  // Touched only on the worker's thread.
    std::unique_ptr<worker> worker_;
};

}  // namespace ferry::replicator
