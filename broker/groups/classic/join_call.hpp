#pragma once

#include "broker/groups/group_step.hpp"

namespace ferry::broker {

// A JoinGroup request, with what its connection knows.
struct join_call {
    const wire::join_group::request& request;
    std::int16_t version;
    client_identity client;
    reply_ticket ticket;

    // Version 0 has only the session's.
    [[nodiscard]] std::chrono::milliseconds rebalance_timeout() const {
        return std::chrono::milliseconds{request.rebalance_timeout_ms < 0 ? request.session_timeout_ms
                                                                          : request.rebalance_timeout_ms};
    }

    // KIP-394: a newcomer is first given its id, and joins again with it. One that times out and tries again
    // then does not leave a member behind each time.
    [[nodiscard]] bool needs_invitation() const {
        return request.member_id.empty() && !request.group_instance_id && version >= 4;
    }

    void invite(const std::string& member_id, group_step& step) const {
        step.replies.emplace_back(
            ticket,
            wire::join_group::response{.error_code = error_code::member_id_required, .member_id = member_id});
    }

    // In Kafka's form: the instance id or the client id, and a random suffix.
    [[nodiscard]] std::string new_member_id(random_source& random) const {
        constexpr std::size_t prefix_bytes_max = 512;
        const std::string prefix = request.group_instance_id.value_or(client.id);
        const std::uint64_t high = random.next();
        const std::uint64_t low = random.next();
        return fmt::format("{}-{:08x}-{:04x}-{:04x}-{:04x}-{:012x}",
                           prefix.size() > prefix_bytes_max ? "member" : prefix, high >> 32,
                           high >> 16 & 0xffff, high & 0xffff, low >> 48, low & 0xffff'ffff'ffff);
    }
};

}  // namespace ferry::broker
