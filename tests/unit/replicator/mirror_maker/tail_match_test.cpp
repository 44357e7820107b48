#include "replicator/mirror_maker/tail_match.hpp"

#include <random>

#include <gtest/gtest.h>

namespace ferry::replicator {
namespace {

// One record a letter, all at one time.
std::vector<record_mark> marks_of(std::string_view letters) {
    std::vector<record_mark> marks;
    for (const char each : letters) {
        marks.push_back({.offset = std::ssize(marks), .digest = static_cast<std::size_t>(each)});
    }
    return marks;
}

tail_match matched(std::string_view source, std::string_view tail, std::int64_t saved) {
    tail_match matching{marks_of(tail), saved};
    for (const record_mark& each : marks_of(source)) {
        if (each.offset >= saved) {
            matching.add(each);
        }
    }
    return matching;
}

TEST(tail_match, a_repeated_record_does_not_fit_without_its_run) {
    const tail_match found = matched("abxcdxe", "abxcdx", 0);
    EXPECT_EQ(found.first_fit(), 5);
    EXPECT_EQ(found.last_fit(), 5);
}

TEST(tail_match, a_restart_before_the_saved_position_does_not_matter) {
    EXPECT_EQ(matched("abcdef", "abcdebc", 0).first_fit(), 2);
}

TEST(tail_match, another_producers_record_leaves_no_fit) {
    EXPECT_EQ(matched("abcdef", "ab!cd", 0).first_fit(), std::nullopt);
}

TEST(tail_match, the_true_position_lies_between_the_first_fit_and_the_last) {
    std::mt19937 chance{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same cases in every run.
    int ambiguous = 0;
    for (int round = 0; round < 2000; ++round) {
        std::string source;
        std::generate_n(std::back_inserter(source), 30, [&] { return "aab"[chance() % 3]; });
        const auto saved = static_cast<std::int64_t>(chance() % 15);
        const auto last = saved + static_cast<std::int64_t>(chance() % 15);
        const std::string copy =
            source.substr(0, saved + 1 + chance() % 10) + source.substr(saved, last - saved + 1);
        const tail_match found =
            matched(source, copy.substr(copy.size() - std::min<std::size_t>(copy.size(), 6)), saved);
        ASSERT_LE(found.first_fit().value_or(INT64_MAX), last) << source << " " << copy;
        ASSERT_GE(found.last_fit(), last);
        ambiguous += found.first_fit() != found.last_fit() ? 1 : 0;
    }
    EXPECT_GT(ambiguous, 100);
}

}  // namespace
}  // namespace ferry::replicator
