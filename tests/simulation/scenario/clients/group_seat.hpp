#pragma once

#include "kafka/client/group_queries.hpp"
#include "tests/simulation/scenario/plan.hpp"

namespace ferry::simulation {

// The consumer's membership of its group. Until it has joined, its commits are an outsider's.
class group_seat {
public:
    explicit group_seat(kafka::cluster& kafka) : kafka_{kafka} {}

    [[nodiscard]] bool is_taken() const { return generation_ >= 0; }

    task<result<>> join();
    task<result<>> heartbeat();
    task<result<>> commit(kafka::by_partition<std::int64_t> offsets);
    task<result<>> leave();

private:
    result<> check(kafka::error_code code);

    kafka::cluster& kafka_;
    kafka::coordinator_key group_{kafka::coordinator_kind::group, group_name};
    std::string member_id_;
    std::int32_t generation_ = -1;
};

}  // namespace ferry::simulation
