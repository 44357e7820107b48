#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/async/task_group.hpp"
#include "replicator/config/access_settings.hpp"

namespace ferry::replicator {

// The peer_code of a refusal to somebody who has not proved who they are. It is HTTP's, and none of Kafka's.
inline constexpr std::int16_t unknown_caller = 401;

struct caller_proof {
    std::string peer;
    std::string authorization;           // The header of that name, or empty.
    std::optional<std::string> subject;  // Of a certificate that TLS has verified.
};

// Decides who a listener's caller is, and what they may do. Any thread may ask. Make and destroy it on the
// loop's thread.
class gatekeeper {
public:
    static constexpr duration token_reload_interval = 1s;

    // Reads the tokens now. One whose file later cannot be read, or is too short, admits nobody.
    gatekeeper(event_loop& loop, std::vector<known_caller> callers);

    // The caller's name and address, for the log. Fails with `denied`.
    [[nodiscard]] result<std::string> admit(const caller_proof& proof, caller_role needed) const;

private:
    [[nodiscard]] const known_caller* identify(const caller_proof& proof) const;
    task<> follow_tokens(event_loop& loop);

    const std::vector<known_caller> callers_;
    mutable std::mutex mutex_;
    std::vector<std::string> token_digests_;  // One for each caller. Empty for one that has no token.
    task_group following_;
};

}  // namespace ferry::replicator
