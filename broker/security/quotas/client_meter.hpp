#pragma once

#include "base/async/event_loop.hpp"
#include "broker/security/access/authorizer.hpp"
#include "broker/security/quotas/quota_ledger.hpp"

namespace ferry::broker {

// Charges one connection's requests to its client's quotas, and knows how long it must pause for them.
class client_meter {
public:
    client_meter(event_loop& loop, quota_ledger& ledger, const identity& who)
        : loop_{loop}, ledger_{ledger}, who_{who} {}

    // Gives whether the client is now over that quota.
    bool charge(quota_kind kind, std::string_view client_id, std::size_t bytes) {
        return mute_for(ledger_.charge(kind, client(client_id), static_cast<double>(bytes), loop_.now()));
    }

    // The most bytes that one request should take.
    [[nodiscard]] std::int64_t burst_of(quota_kind kind, std::string_view client_id) const;

    // Around the time for which a handler keeps the loop. Stopping twice does no harm.
    void start_clock() { busy_since_ = loop_.now(); }
    void stop_clock();
    // Charges that time, and gives the milliseconds that a reply tells the client to pause.
    std::int32_t settle(std::string_view client_id);

    [[nodiscard]] instant muted_until() const { return muted_until_; }

private:
    [[nodiscard]] quota_client client(std::string_view client_id) const {
        return {std::string_view{who_.principal}.substr(user_prefix.size()), client_id};
    }
    bool mute_for(duration pause);

    event_loop& loop_;
    quota_ledger& ledger_;
    const identity& who_;
    std::optional<instant> busy_since_;
    duration busy_{};
    instant muted_until_ = instant::min();
};

}  // namespace ferry::broker
