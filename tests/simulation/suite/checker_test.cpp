#include "tests/simulation/checker/checker.hpp"

#include <sstream>

#include <gmock/gmock.h>

#include "tests/support/result_matchers.hpp"

namespace ferry::simulation {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;
using testing::UnorderedElementsAre;

// Two histories in one. Lines with + are only in the faulty one, and lines with - only in its legal twin. The
// logs e and w are in different clusters, and a line's time is its number.
class twins {
public:
    explicit twins(std::string_view lines) : lines_{lines} {}

    // It also checks that the legal twin passes.
    [[nodiscard]] std::map<std::string, anomaly> anomalies() const {
        EXPECT_THAT(judge(without('+')).text(), IsEmpty());
        return judge(without('-')).anomalies;
    }

private:
    [[nodiscard]] history without(char mark) const {
        std::istringstream lines{lines_};
        std::string text;
        int time = 0;
        for (std::string line; std::getline(lines, line); ++time) {
            const std::size_t first = line.find_first_not_of(" +-");
            if (first != std::string::npos && !line.substr(0, first).contains(mark)) {
                text += fmt::format("{} {}\n", time, line.substr(first));
            }
        }
        return parse_history(text).value();
    }

    std::string lines_;
};

#define EXPECT_ONLY(name, lines) EXPECT_THAT(twins{lines}.anomalies(), ElementsAre(Key(name)))

// e holds a and b, and w is its copy.
std::string mirrored(std::string_view more) {
    return std::string{R"(
        route log=e copy=w
        send client=p log=e record=a offset=0
        send client=p log=e record=b offset=1
        stored log=e record=a offset=0
        stored log=e record=b offset=1)"} +
           std::string{more};
}

std::string copied(std::string_view more) {
    return mirrored(std::string{R"(
        stored log=w record=a offset=5
        stored log=w record=b offset=7)"} +
                    std::string{more});
}

TEST(checker, finds_a_lost_write) {
    EXPECT_ONLY("lost-write", R"(
      + send client=p log=e record=a offset=0
      - send unknown client=p log=e record=a
        send client=p log=e record=b offset=1
        stored log=e record=b offset=1)");
}

TEST(checker, finds_an_unseen_write) {
    EXPECT_ONLY("unseen-write", R"(
        send client=p log=e record=a offset=0
      - stored log=e record=a offset=0)");
}

TEST(checker, finds_a_duplicate) {
    EXPECT_ONLY("duplicate", R"(
        send client=p log=e record=a offset=0
        stored log=e record=a offset=0
      + stored log=e record=a offset=1)");
}

TEST(checker, finds_an_offset_that_held_two_records) {
    EXPECT_ONLY("inconsistent-offset", R"(
        send unknown client=p log=e record=a
        send client=p log=e record=b offset=0
      + poll client=c log=e record=a offset=0
        stored log=e record=b offset=0)");
}

TEST(checker, finds_a_record_that_is_not_where_it_was_acknowledged) {
    EXPECT_ONLY("inconsistent-offset", R"(
      + send client=p log=e record=a offset=0
      - send client=p log=e record=a offset=4
        stored log=e record=a offset=4)");
}

TEST(checker, finds_diverged_replicas) {
    EXPECT_ONLY("diverged-replicas", copied(R"(
        replica client=1 log=e record=a offset=0
      + replica client=2 log=e record=b offset=0
      - replica client=2 log=e record=a offset=0)"));
}

TEST(checker, finds_an_aborted_read) {
    EXPECT_ONLY("aborted-read", R"(
        send client=p log=e record=a offset=0 transaction=t
      + end failed transaction=t
      - end unknown transaction=t
        stored log=e record=a offset=0)");
}

TEST(checker, finds_an_early_read) {
    EXPECT_ONLY("early-read", R"(
        send client=p log=e record=a offset=0 transaction=t
        poll client=c log=e record=a offset=0
      + end transaction=t began=3
      - end transaction=t began=1
        stored log=e record=a offset=0)");
}

TEST(checker, finds_a_torn_transaction) {
    EXPECT_ONLY("torn-transaction", R"(
        send client=p log=e/0 record=a offset=0 transaction=t
        send client=p log=e/1 record=b offset=0 transaction=t
        end unknown transaction=t
      + stored log=e/0 record=a offset=0)");
}

TEST(checker, finds_a_poll_that_skips_but_allows_a_gap_in_the_offsets) {
    EXPECT_ONLY("poll-skip", copied(R"(
        resume client=c log=w offset=0
      - poll client=c log=w record=a offset=5
        poll client=c log=w record=b offset=7)"));
}

TEST(checker, finds_a_poll_that_goes_back_but_allows_a_restart) {
    EXPECT_ONLY("poll-rewind", copied(R"(
        poll client=c log=e record=b offset=1
      - resume client=c log=e offset=0
        poll client=c log=e record=a offset=0)"));
}

TEST(checker, finds_a_reordered_send_but_allows_two_producers_to_race) {
    EXPECT_ONLY("reordered-send", R"(
        send client=p log=e record=a offset=1
      + send client=p log=e record=b offset=0
      - send client=q log=e record=b offset=0
        stored log=e record=b offset=0
        stored log=e record=a offset=1)");
}

TEST(checker, finds_a_lost_group_offset_but_allows_a_late_commit_until_a_calm) {
    EXPECT_ONLY("lost-group-offset", copied(R"(
        commit unknown group=g log=e offset=0
      + calm
        poll client=c group=g log=e record=a offset=0
        commit group=g log=e offset=1
        offset group=g log=e offset=0)"));
}

TEST(checker, allows_an_offset_that_a_slow_call_has_already_committed) {
    EXPECT_ONLY("lost-group-offset", R"(
        send client=p log=e record=a offset=9
        stored log=e record=a offset=9
        commit group=g log=e offset=5
        offset group=g log=e offset=2
      + commit group=g log=e offset=2
      - commit group=g log=e offset=2 began=3)");
}

TEST(checker, finds_a_wait_that_ran_out) {
    EXPECT_ONLY("stuck", copied(R"(
      + await failed what=zero-lag
      - await what=zero-lag)"));
}

TEST(checker, fails_a_run_that_did_nothing) {
    EXPECT_ONLY("idle-run", R"(
      + send failed client=p log=e record=a
      - send client=p log=e record=a offset=0
      - stored log=e record=a offset=0)");
}

TEST(checker, finds_a_lost_record_unless_it_is_reported_as_stranded) {
    EXPECT_ONLY("lost", mirrored(R"(
        stored log=w record=a offset=0
      + stranded log=e offset=0 end=1
      - stranded log=e offset=1 end=2)"));
}

TEST(checker, finds_a_doubled_record) {
    EXPECT_ONLY("doubled", copied(R"(
      + stored log=w record=a offset=9)"));
}

TEST(checker, finds_a_reordered_copy) {
    EXPECT_ONLY("reordered", mirrored(R"(
      - stored log=w record=a offset=0
        stored log=w record=b offset=1
      + stored log=w record=a offset=2)"));
}

TEST(checker, finds_altered_content) {
    EXPECT_ONLY("altered", mirrored(R"(
        stored log=w record=a offset=0
      + stored log=w record=b offset=1 content=other
      - stored log=w record=b offset=1)"));
}

TEST(checker, finds_a_record_in_another_partition) {
    EXPECT_ONLY("altered", copied(R"(
      + stored log=w/1 record=a offset=0)"));
}

TEST(checker, finds_an_aborted_record_in_a_copy) {
    EXPECT_ONLY("aborted-visible", copied(R"(
        send client=p log=e record=c offset=2 transaction=t
        end failed transaction=t
      + stored log=w record=c offset=9)"));
}

TEST(checker, finds_a_copy_of_a_transaction_in_doubt_that_did_not_commit) {
    EXPECT_ONLY("aborted-visible", copied(R"(
        send client=p log=e record=c offset=2 transaction=t
        end unknown transaction=t
      - stored log=e record=c offset=2
        stored log=w record=c offset=9)"));
}

TEST(checker, finds_a_translation_that_skips) {
    EXPECT_ONLY("translation-skips", copied(R"(
        poll client=c group=g log=e record=a offset=0
      + offset group=g log=w offset=8
      - offset group=g log=w offset=7)"));
}

TEST(checker, finds_a_translation_that_rereads_where_it_must_be_exact) {
    EXPECT_ONLY("translation-rereads", copied(R"(
        poll client=c group=g log=e record=a offset=0
        commit group=g log=e offset=1
      + resume client=c group=g log=w offset=5 what=exact
      - resume client=c group=g log=w offset=6 what=exact)"));
}

TEST(checker, finds_an_offset_ahead_of_the_data) {
    EXPECT_ONLY("offset-ahead-of-data", copied(R"(
      + offset group=g log=w offset=5 end=4
      - offset group=g log=w offset=5 end=5)"));
}

TEST(checker, finds_a_group_that_is_rewound_where_it_now_runs) {
    EXPECT_ONLY("group-rewound", copied(R"(
        commit group=g log=e offset=0
        poll client=c group=g log=w record=a offset=5
        commit group=g log=w offset=6
      + offset group=g log=w offset=5
      - offset group=g log=w offset=6)"));
}

TEST(checker, finds_a_loop_under_one_name) {
    EXPECT_ONLY("loop", copied(R"(
        route log=w copy=e
      + stored log=e record=a offset=2)"));
}

TEST(checker, finds_a_loop_under_prefixes) {
    EXPECT_ONLY("loop", copied(R"(
      + stored log=e/w.e.orders record=a offset=0)"));
}

TEST(checker, finds_a_transaction_torn_by_a_planned_failover_but_allows_a_forced_one) {
    const twins torn{R"(
        route log=e copy=w
        send client=p log=e record=a offset=0 transaction=t
        send client=p log=e record=b offset=1 transaction=t
        end transaction=t
      + promoted copy=w offset=1 end=1 what=planned
      - promoted copy=w offset=1 end=1 what=forced
        stored log=e record=a offset=0
        stored log=e record=b offset=1
        stored log=w record=a offset=0
      - stored log=w record=b offset=1)"};
    EXPECT_THAT(torn.anomalies(), UnorderedElementsAre(Key("torn-at-failover"), Key("lost")));
}

TEST(checker, finds_a_record_that_a_planned_failover_left_behind) {
    EXPECT_ONLY("left-behind", mirrored(R"(
        stored log=w record=a offset=0
        stranded log=e offset=1 end=2
      + promoted copy=w offset=1 end=1 what=planned asked=4
      - promoted copy=w offset=1 end=1 what=planned asked=3)"));
}

TEST(checker, finds_a_write_through_a_fence) {
    EXPECT_ONLY("two-writers", copied(R"(
      + fenced log=e began=3
      - fenced log=e began=4)"));
}

TEST(checker, finds_a_mirror_that_writes_after_the_promotion) {
    EXPECT_ONLY("two-writers", copied(R"(
      + promoted copy=w offset=7 end=9 what=forced
      - promoted copy=w offset=8 end=9 what=forced)"));
}

TEST(checker, finds_a_gap_that_nobody_reported) {
    EXPECT_ONLY("silent-gap", R"(
        route log=e copy=w
        send client=p log=e record=a offset=0
        deleted log=e end=1
      - gap log=e offset=0 end=1)");
}

TEST(checker, finds_an_orphan_of_a_cut_that_nobody_reported) {
    EXPECT_ONLY("silent-gap", copied(R"(
        cut log=e offset=1 end=100
      - gap log=e offset=1 end=1)"));
}

TEST(checker, excuses_a_compacted_record_only_by_a_later_one_with_its_key) {
    EXPECT_ONLY("lost", R"(
        route log=e copy=w
        send client=p log=e record=a key=k offset=0
        send client=p log=e record=b key=k offset=1
        stored log=e record=a offset=0
        stored log=e record=b offset=1
      + stored log=w record=a offset=0
      - stored log=w record=b offset=1)");
}

TEST(checker, compares_the_reads_of_a_record_whose_timestamp_the_broker_set) {
    EXPECT_ONLY("altered", R"(
        route log=e copy=w
        send client=p log=e record=a offset=0
        stored log=e record=a offset=0 content=1
      + stored log=w record=a offset=0 content=2
      - stored log=w record=a offset=0 content=1)");
}

TEST(checker, finds_offsets_that_were_promoted_without_their_output) {
    EXPECT_ONLY("torn-at-failover", copied(R"(
      + gated group=g
        poll client=c group=g log=e record=a offset=0
        commit group=g log=e offset=1
        resume client=c group=g log=w offset=6
        promoted copy=w offset=6 end=6 what=forced)"));
}

TEST(checker, finds_lag_that_lies) {
    EXPECT_ONLY("lag-that-lies", copied(R"(
      + lag log=e copy=w end=7 began=4
      - lag log=e copy=w end=7 began=3)"));
}

TEST(history_text, names_the_line_and_the_mistake) {
    const auto is_refused = [](const char* words) { return test::fails_with(error_kind::malformed, words); };
    EXPECT_THAT(parse_history("# a note\n1 snd"), is_refused("line 2: \"snd\" is no kind"));
    EXPECT_THAT(parse_history("1 calm ofset=1"), is_refused("\"ofset=1\" is neither"));
    EXPECT_THAT(parse_history("1 calm offset=x"), is_refused("not a whole number"));
    EXPECT_THAT(parse_history("1 stored log=e offset=0"), is_refused("stored needs record="));
    EXPECT_THAT(parse_history("2 calm\n1 calm"), is_refused("the time goes back"));
}

}  // namespace
}  // namespace ferry::simulation
