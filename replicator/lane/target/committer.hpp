#pragma once

#include <vector>

#include "replicator/lane/lane_context.hpp"
#include "replicator/lane/target/batch_sender.hpp"
#include "replicator/lane/target/dead_letter_writer.hpp"

namespace ferry::replicator {

// A lane's transactions under one producer epoch, one after another: the data, a journal entry that describes
// it, the commit, and a check that the markers arrived.
class committer {
public:
    // `snapshot_first` puts a snapshot in the first entry, which shortens the next start-up.
    committer(lane_context& lane, bool snapshot_first) : lane_{lane}, snapshot_next_{snapshot_first} {}

    // Ends well only after a stop, with everything that was sent committed.
    task<result<>> run();
    // A transaction of this entry and nothing else. For use before run().
    task<result<>> commit_alone(checkpoint::journal_entry entry);

private:
    [[nodiscard]] bool producer_is_journaled() const;
    [[nodiscard]] bool has_work() const;
    [[nodiscard]] batch_sender::crew choose_crew();

    task<result<>> end_leftovers();
    task<result<>> end_open_letters();
    task<result<kafka::by_partition<error>>> end_again(std::vector<kafka::topic_partition> names,
                                                       leftover outcome);
    task<result<>> transact();
    task<result<>> check_identities(const std::vector<lane_partition*>& written);
    checkpoint::journal_entry describe(const std::vector<lane_partition*>& members);
    [[nodiscard]] checkpoint::caught_up_note note_caught_up() const;
    task<result<std::int64_t>> write_entry(const checkpoint::sealed_entry& sealed, bool journal_added);
    task<result<>> await_markers(std::vector<kafka::topic_partition> partitions);
    task<result<std::vector<kafka::topic_partition>>> keep_open(
        std::vector<kafka::topic_partition> partitions);
    void conclude(const checkpoint::journal_entry& entry, const std::vector<lane_partition*>& members);
    void conclude_change(lane_partition& partition);

    lane_context& lane_;
    dead_letter_writer dead_letters_{lane_};
    bool snapshot_next_;
    std::int32_t journal_sequence_ = 0;
    instant next_commit_;
    instant next_note_;
    batch_sender::crew last_crew_ = batch_sender::crew::sound;
};

}  // namespace ferry::replicator
