#pragma once

#include "broker/log/refusal.hpp"
#include "kafka/wire/consumer_group_heartbeat.hpp"

namespace ferry::broker {

// The member epochs that are requests, besides away_epoch.
inline constexpr std::int32_t joining_epoch = 0;
inline constexpr std::int32_t leaving_epoch = -1;

// What can be said of a ConsumerGroupHeartbeat without knowing its group.
outcome<> check_heartbeat(const kafka::wire::consumer_group_heartbeat::request& request,
                          std::int16_t version);

}  // namespace ferry::broker
