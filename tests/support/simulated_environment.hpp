#pragma once

#include "base/io/environment.hpp"
#include "tests/support/memory_disk.hpp"
#include "tests/support/simulated_loop.hpp"

namespace ferry::test {

// A simulated clock and disk, with no network and no other threads.
class simulated_environment final : network, worker_source {
public:
    simulated_loop loop;
    seeded_random random{1};
    memory_disk disk;
    environment env{loop, random, *this, disk, *this};

private:
    task<result<std::unique_ptr<stream>>> connect(address /*to*/) override {
        co_return fail(error_kind::unreachable, "there is no network");
    }
    result<std::unique_ptr<listener>> listen(const address& /*on*/) override {
        return fail(error_kind::io, "there is no network");
    }
    std::unique_ptr<worker> start_worker(const std::string& /*name*/) override { return nullptr; }
};

}  // namespace ferry::test
