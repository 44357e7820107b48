#pragma once

#include <algorithm>
#include <iterator>
#include <random>

#include "base/io/random.hpp"
#include "base/time.hpp"

namespace ferry::simulation {

// Seeded choices. It avoids the standard distributions, whose results differ between libraries.
class dice final : public random_source {
public:
    explicit dice(std::uint64_t seed) : engine_{seed} {}

    void fill(byte_span bytes) override {
        for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
            const std::uint64_t word = engine_();
            std::memcpy(&bytes[at], &word, std::min(sizeof word, bytes.size() - at));
        }
    }

    bool one_in(int times) { return below(times) == 0; }
    // Both bounds are included.
    int between(int least, int most) { return least + static_cast<int>(below(most - least + 1)); }
    duration between(duration least, duration most) {
        return least + duration{below((most - least).count() + 1)};
    }

    template <class Range>
    auto& one_of(Range& choices) {
        return *std::next(std::begin(choices), static_cast<std::ptrdiff_t>(below(std::size(choices))));
    }

private:
    std::mt19937_64 engine_;
};

}  // namespace ferry::simulation
