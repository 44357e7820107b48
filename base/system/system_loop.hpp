#pragma once

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>

#include "base/async/event_loop.hpp"
#include "base/system/blocking_pool.hpp"

namespace ferry {

// The real clock, with Asio waiting for sockets in between.
class system_loop final : public event_loop {
public:
    [[nodiscard]] instant now() const override;
    [[nodiscard]] wall_time wall_now() const override;
    void post(callback work) override;
    void offload(callback work, callback done) override;
    void turn() override;

    boost::asio::io_context& io() { return io_; }
    [[nodiscard]] duration idle_time() const { return idle_time_; }

private:
    void wait_for_event();

    boost::asio::io_context io_{1};
    boost::asio::executor_work_guard<boost::asio::io_context::executor_type> keep_running_{
        io_.get_executor()};
    duration idle_time_{};
    blocking_pool blocking_;
};

}  // namespace ferry
