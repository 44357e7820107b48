#pragma once

#include "broker/groups/classic/classic_members.hpp"
#include "broker/groups/classic/consumer_protocol.hpp"
#include "broker/groups/classic/join_call.hpp"
#include "kafka/wire/describe_groups.hpp"
#include "kafka/wire/group_state.hpp"
#include "kafka/wire/heartbeat.hpp"

namespace ferry::broker {

// Matching them costs their number squared. A join with more gets INCONSISTENT_GROUP_PROTOCOL.
inline constexpr std::size_t member_protocols_max = 64;

// A group whose members assign the work among themselves, through JoinGroup and SyncGroup.
//
//   empty -> preparing (members join) -> completing (the leader assigns) -> stable -> preparing ...
//
// A group that only ever stored offsets is one of these too, and stays empty.
class classic_group {
public:
    explicit classic_group(std::string id) : id_{std::move(id)} {}
    // From the log. Call resume before anything else.
    classic_group(std::string id, const wire::group_state::classic_group& stored);
    void resume(group_step& step);

    // Unless these refuse, the answer comes in the replies of this step or a later one.
    outcome<> join(const join_call& call, group_step& step);
    outcome<> sync(const wire::sync_group::request& request, reply_ticket ticket, group_step& step);

    outcome<> heartbeat(const wire::heartbeat::request& request, group_step& step);
    outcome<> leave(const std::string& member_id, const std::optional<std::string>& instance_id,
                    group_step& step);
    outcome<> admit_commit(const offset_caller& caller, group_step& step);
    void tick(group_step& step);
    // For a change of protocol: held members are told to join again.
    void dissolve(group_step& step);

    [[nodiscard]] bool empty() const { return state_ == state::empty; }
    [[nodiscard]] bool stable() const { return state_ == state::stable; }
    [[nodiscard]] std::int32_t generation() const { return generation_; }
    [[nodiscard]] const classic_members& members() const { return members_; }
    [[nodiscard]] bool expects_members() const { return !invited_.empty(); }
    [[nodiscard]] std::string_view state_name() const;
    [[nodiscard]] const std::string& protocol_type() const { return protocol_type_; }
    [[nodiscard]] std::optional<wall_time> state_since() const { return state_since_; }
    // Nothing if the members are not consumers, or have not agreed on a protocol.
    [[nodiscard]] std::optional<std::set<std::string>> subscribed_topics() const;
    [[nodiscard]] wire::describe_groups::response_group describe() const;
    [[nodiscard]] state_record record() const;
    void write_tombstones(group_step& step) const;

private:
    enum class state : std::uint8_t { empty, preparing, completing, stable };

    // classic_group_join.cpp
    [[nodiscard]] outcome<> check_join(const wire::join_group::request& request,
                                       const group_step& step) const;
    void join_as_new(const join_call& call, group_step& step);
    void add_member(const std::string& id, const join_call& call, group_step& step);
    outcome<> rejoin(const join_call& call, group_step& step);
    void replace_instance(std::string old_id, const std::string& new_id, const join_call& call,
                          group_step& step);
    void hold_join(classic_member& member, const join_call& call, group_step& step);
    void rebalance(group_step& step);
    void complete_join_if_ready(group_step& step);
    void complete_join(group_step& step);
    [[nodiscard]] wire::join_group::response join_answer(const std::string& member_id) const;

    // classic_group.cpp
    void enter(state next, const group_step& step);
    void accept_assignment(const wire::sync_group::request& request, group_step& step);
    void answer_sync(classic_member& member, group_step& step) const;
    void remove_member(std::string id, group_step& step);
    static void refuse_held(classic_member& member, error_code code, group_step& step);
    static void keep_alive(classic_member& member, group_step& step);

    std::string id_;
    state state_ = state::empty;
    std::optional<wall_time> state_since_;
    std::int32_t generation_ = 0;
    std::string protocol_type_;
    std::optional<std::string> protocol_;
    std::optional<std::string> leader_;
    classic_members members_;
    std::map<std::string, instant> invited_;  // Ids given out with MEMBER_ID_REQUIRED, and when they lapse.

    instant round_ends_;  // For joining while preparing, and for syncing after that.
    // The first rebalance of an empty group waits for more members until then.
    std::optional<instant> gathering_until_;
};

}  // namespace ferry::broker
