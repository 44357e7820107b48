#include "checkpoint/entry_chain.hpp"

#include <random>

#include <gmock/gmock.h>

#include "checkpoint/entry_codec.hpp"
#include "checkpoint/record_codec.hpp"
#include "kafka/records/batch_builder.hpp"
#include "tests/support/result_matchers.hpp"

namespace ferry::checkpoint {
namespace {

using test::fails_with;
using test::succeeds;

const wall_time noon = wall_time_from_millis(1'800'000'000'000);

result<std::vector<stored_record>> records_in(const shared_bytes& batch) {
    return records_of({.batches = {*kafka::batch_view::parse(batch.view())}}, 0);
}

// One partition of a journal, without a broker.
struct journal_log {
    std::vector<std::string> messages;

    void append(const shared_bytes& batch) { messages.push_back(records_in(batch)->at(0).message); }

    std::int64_t write(entry_chain& writer, journal_entry entry, bool with_snapshot = false) {
        const sealed_entry sealed = writer.seal(std::move(entry), noon, with_snapshot);
        const std::int64_t offset = std::ssize(messages);
        for (const shared_bytes& batch : sealed.batches) {
            append(batch);
        }
        writer.apply({offset, sealed.entry, sealed.size, sealed.has_snapshot});
        return offset;
    }

    [[nodiscard]] result<entry_chain> replay(std::int64_t from, std::int64_t skipped = -1) const {
        entry_chain reader;
        for (std::int64_t offset = from; offset < std::ssize(messages); ++offset) {
            if (offset != skipped) {
                TRY_ASSIGN(const auto link, reader.read(offset, messages[offset]));
                if (link) {
                    reader.apply(*link);
                }
            }
        }
        return reader;
    }

    [[nodiscard]] std::int64_t start_up_offset() const {
        return std::max<std::int64_t>(*snapshot_behind(messages.back()), 0);
    }
};

journal_entry adoption_of(int partitions) {
    journal_entry entry{.new_producer_ids = {4711}};
    for (int number = 0; number < partitions; ++number) {
        entry.partitions.push_back({.source = {"orders", number},
                                    .source_cluster_id = "east-id",
                                    .source_topic_id = {{1, 2, 3}},
                                    .target_topic = "east.orders",
                                    .target_topic_id = {{4, 5, 6}}});
    }
    return entry;
}

journal_entry copy_of(const lane_state& state, slot number, std::int64_t records) {
    const partition_record& before = state.partitions()[number];
    return {.progress = {
                {number, {before.position + records, {{before.position, before.target_end + 1, records}}}}}};
}

journal_entry random_entry(const lane_state& state, std::mt19937& random) {
    const auto below = [&](std::uint32_t bound) { return static_cast<std::int32_t>(random() % bound); };
    journal_entry entry;
    for (slot number = 0; number < state.partitions().size(); number += 1 + below(3)) {
        partition_progress& progress = entry.progress[number];
        source_offset source = state.partitions()[number].position;
        target_offset target = state.partitions()[number].target_end;
        for (int runs = below(4); runs > 0; --runs) {
            progress.runs.push_back({source + below(5), target + below(3), 1 + below(100'000)});
            source = progress.runs.back().source_end();
            target = progress.runs.back().target_end();
        }
        progress.position = source + below(3);
        if (below(10) == 0) {
            progress.source_epochs.push_back({below(1000), source});
        }
    }
    if (below(10) == 0) {
        entry.caught_up = {noon, {{0, std::nullopt}, {2, noon - 5h}}};
    }
    if (below(50) == 0) {
        entry.letters = {below(3), {below(1000)}};
    }
    if (below(20) == 0) {
        entry.partitions.push_back(state.partitions()[1]);
        entry.partitions.back().held = {cause::retention, "why", noon, 3};
        entry.incidents.push_back({cause::retention, "orders", 1, noon, 5, 9, 4, "not UTF-8: \xff"});
    }
    return entry;
}

TEST(journal, a_reader_reaches_the_writers_state_from_the_start_and_from_the_last_snapshot) {
    std::mt19937 random{20261225};
    journal_log log;
    entry_chain writer;
    log.write(writer, adoption_of(20));
    for (int i = 0; i < 3000; ++i) {
        log.write(writer, random_entry(writer.state(), random));
    }

    EXPECT_EQ(log.replay(0)->state(), writer.state());
    EXPECT_GT(log.start_up_offset(), 2000);
    EXPECT_EQ(log.start_up_offset(), writer.snapshot_in_use());
    EXPECT_EQ(log.replay(log.start_up_offset())->state(), writer.state());
    EXPECT_EQ(writer.state().incidents().size(), incidents_kept_max);
    EXPECT_GT(writer.state().partitions()[1].incident_counts.at(cause::retention), incidents_kept_max);
}

TEST(journal, every_entry_decodes_to_what_was_encoded) {
    std::mt19937 random{7};
    lane_state state;
    state.apply(adoption_of(9));
    for (int i = 0; i < 300; ++i) {
        const journal_entry entry = random_entry(state, random);
        ASSERT_EQ(decode_entry(encode_entry(entry, state, false), &state)->entry, entry) << "entry " << i;
        state.apply(entry);
    }
}

TEST(journal, a_damaged_entry_is_refused_or_safe_to_apply) {
    std::mt19937 random{11};
    lane_state state;
    state.apply(adoption_of(9));
    int refused = 0;
    for (int i = 0; i < 3000; ++i) {
        std::string bytes = encode_entry(random_entry(state, random), state, false);
        bytes[random() % bytes.size()] = static_cast<char>(random());
        if (const auto decoded = decode_entry(bytes, &state)) {
            decoded->snapshot.value_or(state).apply(decoded->entry);
        } else {
            ++refused;
        }
    }
    EXPECT_GT(refused, 500);
}

TEST(journal, a_busy_partition_costs_under_ten_bytes_a_commit) {
    lane_state state;
    state.apply(adoption_of(1000));
    journal_entry entry;
    for (slot number = 0; number < 1000; number += 10) {
        entry.progress.merge(copy_of(state, number, 5000).progress);
    }
    EXPECT_LT(encode_entry(entry, state, false).size(), 100 * 10);
}

TEST(journal, a_large_entry_is_written_in_parts_and_counts_only_when_whole) {
    journal_log log;
    entry_chain writer;
    log.write(writer, adoption_of(1));
    const sealed_entry unfinished = writer.seal(adoption_of(10'000), noon);
    ASSERT_GT(unfinished.batches.size(), 2);
    log.append(unfinished.batches[0]);
    EXPECT_EQ(log.replay(0)->state().partitions().size(), 1);

    log.write(writer, adoption_of(10'000));
    EXPECT_EQ(log.replay(0)->state(), writer.state());
}

TEST(journal, an_entry_of_a_writer_that_was_overtaken_is_ignored) {
    journal_log log;
    entry_chain owner;
    log.write(owner, adoption_of(1));
    entry_chain zombie = owner;

    log.write(owner, copy_of(owner.state(), 0, 10));
    log.write(zombie, copy_of(zombie.state(), 0, 99));
    log.write(owner, copy_of(owner.state(), 0, 10));

    EXPECT_EQ(log.replay(0)->state().partitions()[0].position, source_offset{20});
}

TEST(journal, a_missing_entry_or_snapshot_is_damage) {
    journal_log log;
    entry_chain writer;
    log.write(writer, adoption_of(1));
    log.write(writer, copy_of(writer.state(), 0, 10));
    log.write(writer, copy_of(writer.state(), 0, 10));

    EXPECT_THAT(log.replay(0), succeeds());
    EXPECT_THAT(log.replay(0, 1), fails_with(error_kind::malformed, "offset 1 is missing"));
    EXPECT_THAT(log.replay(1), fails_with(error_kind::malformed, "snapshot"));
}

TEST(journal, a_newer_format_and_a_strangers_record_are_told_apart) {
    const auto batch_with = [](std::string_view value) {
        kafka::codec_set codecs;
        kafka::batch_builder builder{codecs};
        builder.begin();
        builder.append(0, {.value = as_bytes(value)});
        return builder.finish();
    };
    EXPECT_THAT(records_in(batch_with("\x02...")), fails_with(error_kind::unsupported, "Run a newer ferry"));
    EXPECT_THAT(records_in(batch_with("hello")), fails_with(error_kind::malformed, "not written by ferry"));
    EXPECT_THAT(records_in(batch_with("")), fails_with(error_kind::malformed, "not written by ferry"));
}

}  // namespace
}  // namespace ferry::checkpoint
