#include "broker/quorum/raft_file.hpp"

#include "kafka/records/crc32c.hpp"
#include "tests/support/memory_disk.hpp"
#include "tests/support/result_matchers.hpp"

namespace ferry::broker {
namespace {

using test::fails_with;

class a_raft_file : public testing::Test {
protected:
    a_raft_file() {
        disk.create_directories("/data").value();
        disk.sync_directory("").value();
        file.store({.term = 1, .snapshot = raft_snapshot{}}).value();
        append(1, "first");
        append(2, "second");
    }

    void append(std::int64_t index, std::string_view text) {
        file.store({.term = 2,
                    .voted_for = 1,
                    .first_index = index,
                    .entries = {{2, shared_bytes::copy_of(text)}}})
            .value();
    }

    [[nodiscard]] std::vector<std::string> loaded() const {
        const raft_record whole = file.load().value();
        std::vector<std::string> texts;
        std::ranges::transform(whole.entries, std::back_inserter(texts), [](const raft_entry& each) {
            return std::string{as_text(each.payload.view())};
        });
        return texts;
    }

    std::string& bytes() { return disk.contents("/data/quorum/log"); }

    test::memory_disk disk;
    raft_file file{disk, "/data/quorum", {0, 1, 2}};
};

TEST_F(a_raft_file, keeps_the_vote_and_the_latest_entries_through_a_power_cut) {
    append(2, "other");
    disk.cut_power();
    EXPECT_THAT(loaded(), testing::ElementsAre("first", "other"));
    EXPECT_EQ(file.load()->voted_for, 1);
}

TEST_F(a_raft_file, leaves_out_a_torn_last_record) {
    bytes().pop_back();
    EXPECT_THAT(loaded(), testing::ElementsAre("first"));
}

TEST_F(a_raft_file, refuses_damage_before_a_sound_record) {
    bytes()[bytes().find("first")] ^= 1;
    EXPECT_THAT(file.load(), fails_with(error_kind::malformed, "is damaged at byte"));
}

TEST_F(a_raft_file, refuses_a_newer_format_by_name) {
    auto* const frame = reinterpret_cast<std::uint8_t*>(bytes().data());
    store_big_endian(frame + 8, raft_file::format_version + 1);
    store_big_endian(frame + 4, kafka::crc32c({frame + 8, load_big_endian<std::uint32_t>(frame)}));
    EXPECT_THAT(file.load(), fails_with(error_kind::unsupported, "Use a newer ferry"));
}

TEST_F(a_raft_file, refuses_other_voters) {
    EXPECT_THAT(raft_file(disk, "/data/quorum", {0, 1}).load(),
                fails_with(error_kind::invalid, "the nodes 0, 1, 2"));
}

}  // namespace
}  // namespace ferry::broker
