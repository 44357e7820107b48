#pragma once

#include <deque>
#include <random>

#include "base/async/event_loop.hpp"
#include "base/io/random.hpp"

namespace ferry::test {

// A loop whose clock jumps to the next deadline whenever nothing is ready.
class simulated_loop final : public event_loop {
public:
    [[nodiscard]] instant now() const override { return now_; }
    [[nodiscard]] wall_time wall_now() const override;
    void post(callback work) override { posted_.push_back(std::move(work)); }
    void offload(callback work, callback done) override;
    void turn() override;

    void run_for(duration span);

private:
    instant now_{1h};
    std::deque<callback> posted_;
};

class seeded_random final : public random_source {
public:
    explicit seeded_random(std::uint64_t seed) : engine_{seed} {}

    void fill(byte_span bytes) override {
        for (std::uint8_t& byte : bytes) {
            byte = static_cast<std::uint8_t>(engine_());
        }
    }

private:
    std::mt19937_64 engine_;
};

}  // namespace ferry::test
