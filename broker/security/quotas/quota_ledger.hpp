#pragma once

#include <optional>
#include <string_view>

#include "base/time.hpp"
#include "broker/metadata/user_settings.hpp"

namespace ferry::broker {

struct quota_client {
    std::string_view user;  // Without "User:".
    std::string_view client_id;
};

// What clients have used of their quotas. An account fills at the quota's rate, up to one burst, and may be
// overdrawn: its clients then wait until it is even. Over Kafka's windows that gives Kafka's delays.
class quota_ledger {
public:
    // Past it, new clients share one account for each quota, until others have been idle for a burst.
    static constexpr std::size_t accounts_max = 100'000;

    quota_ledger(const std::map<quota_entity, quota_values>& quotas, duration window, std::int64_t windows)
        : quotas_{quotas}, window_{window}, burst_{window * (windows - 1)} {}

    // Takes bytes or seconds, and gives the time that the client must now wait.
    duration charge(quota_kind kind, quota_client client, double amount, instant now);
    // The most that one request should take, if there is a quota.
    [[nodiscard]] std::optional<double> burst_of(quota_kind kind, quota_client client) const;

private:
    struct grant {
        quota_entity sharers;  // Who draws on the same account.
        quota_entity source;   // Whose quota it is.
        double per_second = 0;
    };

    struct account {
        double overdraft = 0;  // Against a full burst.
        double per_second = 0;
        instant updated;

        void refill(instant now);
    };

    [[nodiscard]] std::optional<grant> grant_for(quota_kind kind, quota_client client) const;
    account& account_of(quota_kind kind, const grant& granted, instant now);

    const std::map<quota_entity, quota_values>& quotas_;
    duration window_;
    duration burst_;
    std::map<std::pair<quota_kind, quota_entity>, account> accounts_;
    instant next_sweep_;
};

}  // namespace ferry::broker
