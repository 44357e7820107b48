#include "broker/security/quotas/quota_ledger.hpp"

#include <algorithm>

namespace ferry::broker {
namespace {

// A client picks its id, and could fill memory with long ones. Those that begin alike share an account.
constexpr std::size_t account_name_bytes_max = 256;
constexpr std::chrono::duration<double> throttle_max = std::chrono::milliseconds{INT32_MAX};

quota_part quota_part_for(quota_part::scope scope, std::string_view name) {
    return {scope, scope == quota_part::scope::named ? std::string{name} : ""};
}

// A default gives each user or client id an account of its own.
quota_part account_part_for(quota_part::scope scope, std::string_view name) {
    return scope == quota_part::scope::absent
               ? quota_part{}
               : quota_part{quota_part::scope::named, std::string{name.substr(0, account_name_bytes_max)}};
}

}  // namespace

duration quota_ledger::charge(quota_kind kind, quota_client client, double amount, instant now) {
    const std::optional<grant> granted = grant_for(kind, client);
    if (!granted) {
        return {};
    }
    account& used = account_of(kind, *granted, now);
    used.refill(now);
    used.per_second = granted->per_second;
    used.overdraft += amount;

    const std::chrono::duration<double> until_even{used.overdraft / used.per_second - to_seconds(burst_)};
    // As in Kafka, one slow request must not shut a client out for long.
    const std::chrono::duration<double> longest = kind == quota_kind::request_time ? window_ : throttle_max;
    return std::chrono::ceil<std::chrono::milliseconds>(std::clamp(until_even, {}, longest));
}

std::optional<double> quota_ledger::burst_of(quota_kind kind, quota_client client) const {
    const std::optional<grant> granted = grant_for(kind, client);
    return granted ? std::optional{granted->per_second * to_seconds(burst_)} : std::nullopt;
}

// Kafka's order: the user counts for more than the client id, and a name for more than a default.
std::optional<quota_ledger::grant> quota_ledger::grant_for(quota_kind kind, quota_client client) const {
    using enum quota_part::scope;
    if (quotas_.empty()) {
        return std::nullopt;
    }
    for (const quota_part::scope user : {named, by_default, absent}) {
        for (const quota_part::scope client_id : {named, by_default, absent}) {
            const auto found = quotas_.find(
                {quota_part_for(user, client.user), quota_part_for(client_id, client.client_id)});
            if (found != quotas_.end() && found->second.contains(kind)) {
                const double value = found->second.at(kind);
                return grant{
                    {account_part_for(user, client.user), account_part_for(client_id, client.client_id)},
                    found->first,
                    kind == quota_kind::request_time ? value / 100 : value};
            }
        }
    }
    return std::nullopt;
}

quota_ledger::account& quota_ledger::account_of(quota_kind kind, const grant& granted, instant now) {
    if (accounts_.size() >= accounts_max && now >= next_sweep_) {
        next_sweep_ = now + window_;
        std::erase_if(accounts_, [now](const auto& each) {
            account idle = each.second;
            idle.refill(now);
            return idle.overdraft == 0;
        });
    }
    const bool has_room = accounts_.size() < accounts_max || accounts_.contains({kind, granted.sharers});
    return accounts_[{kind, has_room ? granted.sharers : granted.source}];
}

void quota_ledger::account::refill(instant now) {
    overdraft = std::max(overdraft - per_second * to_seconds(now - updated), 0.0);
    updated = now;
}

}  // namespace ferry::broker
