#include "broker/partitions/shared_trips.hpp"

namespace ferry::broker {

void shared_trips::board(job next) {
    if (!boarding_ || boarding_->size() == jobs_max) {
        boarding_ = std::make_shared<trip>();
        departures_.spawn(depart(boarding_));
    }
    boarding_->push_back(std::move(next));
}

// It starts in the round after its first job boarded.
task<> shared_trips::depart(std::shared_ptr<trip> jobs) {
    if (boarding_ == jobs) {
        boarding_.reset();
    }
    loop_.offload(
        [jobs] {
            for (job& each : *jobs) {
                std::exchange(each.work, nullptr)();
            }
        },
        [jobs] {
            for (job& each : *jobs) {
                each.done();
            }
        });
    co_return;
}

}  // namespace ferry::broker
