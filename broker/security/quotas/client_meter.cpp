#include "broker/security/quotas/client_meter.hpp"

#include <algorithm>
#include <utility>

namespace ferry::broker {

std::int64_t client_meter::burst_of(quota_kind kind, std::string_view client_id) const {
    constexpr double request_bytes_max = INT32_MAX;
    const double burst = ledger_.burst_of(kind, client(client_id)).value_or(request_bytes_max);
    return static_cast<std::int64_t>(std::min(burst, request_bytes_max));
}

void client_meter::stop_clock() {
    if (const std::optional<instant> since = std::exchange(busy_since_, std::nullopt)) {
        busy_ += loop_.now() - *since;
    }
}

std::int32_t client_meter::settle(std::string_view client_id) {
    stop_clock();
    if (const duration used = std::exchange(busy_, {}); used > duration{}) {
        mute_for(ledger_.charge(quota_kind::request_time, client(client_id), to_seconds(used), loop_.now()));
    }
    const instant now = loop_.now();
    const auto pause = std::chrono::ceil<std::chrono::milliseconds>(std::max(muted_until_, now) - now);
    return static_cast<std::int32_t>(std::min<std::int64_t>(pause.count(), INT32_MAX));
}

bool client_meter::mute_for(duration pause) {
    if (pause <= duration{}) {
        return false;
    }
    muted_until_ = std::max(muted_until_, loop_.now() + pause);
    return true;
}

}  // namespace ferry::broker
