#include "broker/quorum/raft.hpp"

#include <set>

#include <gtest/gtest.h>

#include "tests/simulation/world/dice.hpp"

namespace ferry::broker {
namespace {

// Nodes whose disks are instant, and whose messages take one step.
class raft_group : public testing::Test {
protected:
    void found(int voter_count, int observers = 0) {
        for (int id = 0; id < voter_count; ++id) {
            voters.push_back(id);
        }
        disks.resize(voter_count + observers);
        nodes.resize(disks.size());
        for (int id = 0; id < std::ssize(nodes); ++id) {
            restart(id);
        }
    }

    void restart(int id) { nodes[id] = std::make_unique<raft>(id, voters, disks[id], chance, now); }

    void run_for(duration length) {
        for (const instant end = now + length; now < end; now += 10ms) {
            step();
        }
    }

    // Of those that are not cut off, or -1.
    [[nodiscard]] int leader() const {
        for (int id = 0; id < std::ssize(nodes); ++id) {
            if (nodes[id]->leads() && !cut_off.contains(id)) {
                return id;
            }
        }
        return -1;
    }

    std::int64_t propose(int at, std::string_view text) {
        return nodes.at(at)->propose(shared_bytes::copy_of(text));
    }

    [[nodiscard]] std::string committed_at(int id) const {
        const raft_log& log = nodes[id]->log();
        std::string text{as_text(log.snapshot().payload.view())};
        for (std::int64_t index = log.snapshot().index + 1; index <= nodes[id]->committed(); ++index) {
            text += as_text(log.at(index).payload.view());
        }
        return text;
    }

    simulation::dice chance{1};
    instant now{1h};
    node_list voters;
    std::vector<raft_record> disks;
    std::vector<std::unique_ptr<raft>> nodes;
    std::set<int> cut_off;
    bool is_lossy = false;

private:
    struct letter {
        int from;
        int to;
        raft_message message;
    };

    void store(int id, const raft_record& record) {
        raft_record& disk = disks[id];
        if (record.snapshot) {
            disk = record;
        } else {
            disk.term = record.term;
            disk.voted_for = record.voted_for;
            disk.entries.resize(record.first_index - disk.first_index);
            disk.entries.insert(disk.entries.end(), record.entries.begin(), record.entries.end());
        }
        nodes[id]->stored(record);
    }

    void step() {
        for (const letter& each : std::exchange(mail_, {})) {
            if (is_lossy && chance.one_in(4)) {
                mail_.push_back(each);  // Again, and late.
            }
            if (!cut_off.contains(each.from) && !cut_off.contains(each.to) &&
                !(is_lossy && chance.one_in(4))) {
                nodes[each.to]->receive(each.from, each.message, now);
            }
        }
        for (int id = 0; id < std::ssize(nodes); ++id) {
            raft::round next = nodes[id]->next_round(now);
            if (next.to_store) {
                store(id, *next.to_store);
            }
            for (auto& [to, message] : next.to_send) {
                mail_.push_back({id, to, std::move(message)});
            }
        }
    }

    std::vector<letter> mail_;
};

TEST_F(raft_group, commits_on_voters_and_observers_alike) {
    found(3, 1);
    run_for(3s);
    propose(leader(), "a");
    run_for(1s);
    for (int id = 0; id < 4; ++id) {
        EXPECT_EQ(committed_at(id), "a") << id;
    }
}

TEST_F(raft_group, a_leader_without_a_majority_steps_down_and_its_entry_is_dropped) {
    found(3);
    run_for(3s);
    const int deposed = leader();
    cut_off = {deposed};
    propose(deposed, "lost");
    run_for(3s);
    EXPECT_FALSE(nodes[deposed]->leads());
    propose(leader(), "kept");
    cut_off.clear();
    run_for(1s);
    EXPECT_EQ(committed_at(deposed), "kept");
}

TEST_F(raft_group, a_voter_that_was_cut_off_does_not_depose_the_leader) {
    found(3);
    run_for(3s);
    const int first = leader();
    const std::int32_t term = nodes.at(first)->term();
    cut_off = {(first + 1) % 3};
    run_for(10s);
    cut_off.clear();
    run_for(2s);
    EXPECT_EQ(leader(), first);
    EXPECT_EQ(nodes[first]->term(), term);
}

TEST_F(raft_group, a_voter_that_is_behind_the_snapshot_gets_it) {
    found(3);
    run_for(3s);
    const int first = leader();
    const int away = (first + 1) % 3;
    cut_off = {away};
    const std::int64_t index = propose(first, "a");
    run_for(500ms);
    nodes[first]->compact(index, shared_bytes::copy_of("A"));
    propose(first, "b");
    cut_off.clear();
    run_for(1s);
    EXPECT_EQ(committed_at(away), "Ab");
}

TEST_F(raft_group, a_leader_that_retires_is_replaced_before_any_time_out) {
    found(3);
    run_for(3s);
    const int first = leader();
    nodes.at(first)->retire();
    run_for(raft::election_timeout / 4);
    EXPECT_GE(leader(), 0);
    EXPECT_NE(leader(), first);
}

TEST_F(raft_group, what_is_committed_stays_through_lost_and_doubled_messages_and_restarts) {
    found(5);
    is_lossy = true;
    std::string longest;
    for (int round = 0; round < 2000; ++round) {
        if (chance.one_in(10)) {
            restart(chance.between(0, 4));
        }
        if (chance.one_in(20)) {
            cut_off = {chance.between(0, 4), chance.between(0, 7)};
        }
        for (int id = 0; id < 5; ++id) {
            if (nodes[id]->leads()) {
                propose(id, fmt::format("{}.{} ", round, id));
            }
            const std::string seen = committed_at(id);
            ASSERT_TRUE(longest.starts_with(seen) || seen.starts_with(longest)) << "round " << round;
            longest = std::max(longest, seen);
        }
        run_for(100ms);
    }
    EXPECT_GT(std::ranges::count(longest, ' '), 500);
}

}  // namespace
}  // namespace ferry::broker
