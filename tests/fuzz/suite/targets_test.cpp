#include "tests/fuzz/targets/targets.hpp"

#include <gtest/gtest.h>

#include "base/log.hpp"
#include "tests/simulation/world/dice.hpp"

namespace ferry::fuzz {
namespace {

std::string mutated(std::string input, simulation::dice& chance) {
    const std::size_t at = chance.below(input.size());
    switch (chance.below(4)) {
        case 0: return input.erase(at, 1 + chance.below(8));
        case 1: return input.insert(at, 1 + chance.below(4), '\xff');
        default: input[at] = static_cast<char>(chance.next()); return input;
    }
}

class fuzz_target : public testing::TestWithParam<target> {
protected:
    void SetUp() override { log::set_level(log::level::error); }
};

// A target whose parsers refused everything, or nothing, would find nothing.
TEST_P(fuzz_target, takes_its_seeds_and_survives_their_mutations) {
    const seed_list seeds = GetParam().seeds();
    const auto is_accepted = [](const std::string& input) { return GetParam().run(as_bytes(input)); };
    EXPECT_GE(3 * std::ranges::count_if(seeds, is_accepted), std::ssize(seeds));

    constexpr int rounds = 200;
    simulation::dice chance{1};
    int accepted = 0;
    for (int round = 0; round < rounds; ++round) {
        accepted += is_accepted(mutated(chance.one_of(seeds), chance)) ? 1 : 0;
    }
    EXPECT_GT(accepted, 0);
    EXPECT_LT(accepted, rounds);
}

INSTANTIATE_TEST_SUITE_P(fuzzing, fuzz_target, testing::ValuesIn(targets),
                         [](const auto& each) { return std::string{each.param.name}; });

}  // namespace
}  // namespace ferry::fuzz
