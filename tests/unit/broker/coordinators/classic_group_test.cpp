#include "tests/unit/broker/coordinators/group_scenario.hpp"

namespace ferry::broker {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

struct classic_client {
    std::optional<std::string> instance_id;
    std::vector<std::string> protocols{"range"};
    std::int16_t version = 3;
    std::string id;
    std::int32_t generation = -1;
    reply_ticket ticket{};
};

class classic_protocol : public group_scenario {
protected:
    // Sessions last 10 s and rebalances 30 s.
    error_code join(classic_client& client) {
        wire::join_group::request request{"g", 10'000, 30'000, client.id, client.instance_id, "consumer"};
        for (const std::string& name : client.protocols) {
            request.protocols.push_back({name, encode_value(0, classic_subscription{{"orders"}})});
        }
        client.ticket = reply_ticket{++tickets_};
        return step([&](group_step& now) {
            return code_of(table.join({request, client.version, {"app", "/host"}, client.ticket}, now));
        });
    }

    bool is_held(const classic_client& client) const { return !replies.contains(client.ticket); }

    wire::join_group::response joined(classic_client& client) {
        auto answer = std::get<wire::join_group::response>(replies.at(client.ticket));
        client.id = answer.member_id;
        client.generation = answer.generation_id;
        return answer;
    }

    // Each of `assignees` is assigned its own id.
    error_code sync(classic_client& client, const std::vector<classic_client*>& assignees = {}) {
        wire::sync_group::request request{"g", client.generation, client.id, client.instance_id};
        for (const classic_client* each : assignees) {
            request.assignments.push_back({each->id, shared_bytes::copy_of(each->id)});
        }
        client.ticket = reply_ticket{++tickets_};
        return step([&](group_step& now) { return code_of(table.sync(request, client.ticket, now)); });
    }

    wire::sync_group::response synced(const classic_client& client) {
        return std::get<wire::sync_group::response>(replies.at(client.ticket));
    }

    error_code heartbeat(const classic_client& client) {
        return step([&](group_step& now) {
            return code_of(table.heartbeat({"g", client.generation, client.id, client.instance_id}, now));
        });
    }

    error_code leave(const std::string& id, const std::optional<std::string>& instance_id = {}) {
        return step([&](group_step& now) { return code_of(table.leave("g", id, instance_id, now)); });
    }

    // Leaves them in generation 2, with `ann` leading and nobody synced.
    void gather() {
        join(ann);
        joined(ann);
        join(bob);
        join(ann);
        joined(ann);
        joined(bob);
    }

    void settle() {
        gather();
        sync(ann, {&ann, &bob});
        sync(bob);
    }

    classic_group& members() { return *table.find("g")->classic(); }

    classic_client ann;
    classic_client bob;

private:
    std::uint64_t tickets_ = 0;
};

TEST_F(classic_protocol, a_newcomer_waits_until_the_others_have_joined_again) {
    join(ann);
    EXPECT_EQ(joined(ann).generation_id, 1);
    sync(ann, {&ann});
    join(bob);
    EXPECT_TRUE(is_held(bob));
    EXPECT_EQ(heartbeat(ann), error_code::rebalance_in_progress);

    join(ann);
    EXPECT_THAT(joined(ann).members, SizeIs(2));
    EXPECT_THAT(joined(bob).members, IsEmpty());
    EXPECT_EQ(joined(bob).leader, ann.id);
    EXPECT_EQ(bob.generation, 2);
}

TEST_F(classic_protocol, a_followers_sync_is_held_until_the_leader_assigns) {
    gather();
    sync(bob);
    EXPECT_TRUE(is_held(bob));
    sync(ann, {&ann, &bob});
    EXPECT_EQ(as_text(synced(bob).assignment.view()), bob.id);
    EXPECT_EQ(state(), "Stable");
}

TEST_F(classic_protocol, a_leader_that_never_assigns_is_removed_despite_its_heartbeats) {
    gather();
    sync(bob);
    for (int beat = 0; beat < 6; ++beat) {
        EXPECT_EQ(heartbeat(ann), error_code::none);
        wait(5s);
    }
    EXPECT_EQ(synced(bob).error_code, error_code::rebalance_in_progress);
    EXPECT_EQ(heartbeat(ann), error_code::unknown_member_id);
}

TEST_F(classic_protocol, a_silent_member_is_removed_when_its_session_ends) {
    settle();
    wait(9s);
    EXPECT_EQ(heartbeat(bob), error_code::none);
    wait(1s);
    EXPECT_EQ(heartbeat(bob), error_code::rebalance_in_progress);
    join(bob);
    EXPECT_EQ(joined(bob).leader, bob.id);
}

TEST_F(classic_protocol, a_member_that_does_not_join_in_time_is_left_out_and_the_waiting_one_is_not) {
    settle();
    join(ann);
    for (int beat = 0; beat < 6; ++beat) {
        EXPECT_TRUE(is_held(ann));
        heartbeat(bob);
        wait(5s);
    }
    EXPECT_THAT(joined(ann).members, SizeIs(1));
}

TEST_F(classic_protocol, the_first_rebalance_waits_for_as_long_as_members_keep_coming) {
    settings.initial_rebalance_delay = 3s;
    join(ann);
    wait(2s);
    join(bob);
    wait(2s);
    EXPECT_TRUE(is_held(ann));
    wait(1s);
    EXPECT_THAT(joined(ann).members, SizeIs(2));
}

TEST_F(classic_protocol, a_newer_client_gets_its_id_first_and_an_unused_id_lapses) {
    ann.version = bob.version = 4;
    join(ann);
    join(bob);
    EXPECT_EQ(joined(ann).error_code, error_code::member_id_required);
    join(ann);
    EXPECT_TRUE(is_held(ann));
    wait(10s);
    EXPECT_EQ(joined(ann).generation_id, 1);
    joined(bob);
    EXPECT_EQ(join(bob), error_code::unknown_member_id);
}

TEST_F(classic_protocol, a_follower_that_lost_its_answer_gets_it_again_without_a_rebalance) {
    settle();
    join(bob);
    EXPECT_EQ(joined(bob).generation_id, 2);
    EXPECT_EQ(state(), "Stable");
}

TEST_F(classic_protocol, members_agree_on_a_protocol_that_all_offer) {
    ann.protocols = {"cooperative-sticky", "range"};
    settle();
    EXPECT_EQ(members().describe().protocol_data, "range");
    classic_client stranger{.protocols = {"cooperative-sticky"}};
    EXPECT_EQ(join(stranger), error_code::inconsistent_group_protocol);
}

TEST_F(classic_protocol, a_restarted_static_member_keeps_its_assignment_and_fences_its_past_self) {
    bob.instance_id = "bob";
    settle();
    classic_client again{.instance_id = "bob"};
    join(again);
    EXPECT_EQ(joined(again).generation_id, 2);
    sync(again);
    EXPECT_EQ(as_text(synced(again).assignment.view()), bob.id);
    EXPECT_EQ(heartbeat(ann), error_code::none);

    reload();
    EXPECT_EQ(heartbeat(bob), error_code::fenced_instance_id);
    EXPECT_EQ(heartbeat(again), error_code::none);
}

TEST_F(classic_protocol, a_restarted_static_leader_is_kept_from_assigning) {
    ann.instance_id = "ann";
    settle();
    classic_client old_client{.instance_id = "ann", .version = 8};
    join(old_client);
    EXPECT_EQ(joined(old_client).leader, ann.id);

    classic_client new_client{.instance_id = "ann", .version = 9};
    join(new_client);
    EXPECT_TRUE(joined(new_client).skip_assignment);
    EXPECT_EQ(joined(new_client).leader, new_client.id);
}

TEST_F(classic_protocol, an_operator_removes_a_static_member_by_its_instance_id) {
    bob.instance_id = "bob";
    settle();
    EXPECT_EQ(leave("", "nobody"), error_code::unknown_member_id);
    EXPECT_EQ(leave("", "bob"), error_code::none);
    EXPECT_EQ(heartbeat(ann), error_code::rebalance_in_progress);
}

TEST_F(classic_protocol, a_full_group_turns_newcomers_away) {
    settings.classic_members_max = 2;
    settle();
    classic_client third;
    EXPECT_EQ(join(third), error_code::group_max_size_reached);
    EXPECT_EQ(join(ann), error_code::none);
}

TEST_F(classic_protocol, only_the_current_generation_commits) {
    gather();
    EXPECT_EQ(commit(1, {ann.id, {}, 2}), error_code::rebalance_in_progress);
    sync(ann, {&ann, &bob});
    EXPECT_EQ(commit(2, {ann.id, {}, 1}), error_code::illegal_generation);
    EXPECT_EQ(commit(3), error_code::unknown_member_id);
    EXPECT_EQ(commit(4, {ann.id, {}, 1}, 7), error_code::illegal_generation);
    leave(bob.id);
    EXPECT_EQ(commit(5, {ann.id, {}, 2}), error_code::none) << "a member commits before it joins again";
    EXPECT_EQ(committed(), 5);
}

TEST_F(classic_protocol, after_a_reload_members_go_on_and_still_time_out) {
    settle();
    reload();
    sync(bob);
    EXPECT_EQ(as_text(synced(bob).assignment.view()), bob.id);
    wait(10s);
    EXPECT_EQ(state(), "Empty");
}

TEST_F(classic_protocol, offsets_are_kept_while_they_are_read_and_age_from_when_the_group_emptied) {
    settings.offsets_retention = 5s;
    add_topic("unread", 2, 1);
    settle();
    commit(1, {ann.id, {}, 2});
    commit(1, {ann.id, {}, 2}, -1, {"unread", 0});
    wait(6s);
    sweep();
    EXPECT_EQ(committed({"unread", 0}), -1);

    leave(ann.id);
    leave(bob.id);
    wait(4s);
    reload();
    sweep();
    EXPECT_EQ(committed(), 1);
    wait(1s);
    sweep();
    EXPECT_EQ(state(), "Dead");
}

}  // namespace
}  // namespace ferry::broker
