#pragma once

#include "broker/log/refusal.hpp"

namespace ferry::broker {

// Clients from before KIP-588 do not know PRODUCER_FENCED, and would retry on it.
inline error_code for_client(error_code code, bool knows_producer_fenced) {
    return code == error_code::producer_fenced && !knows_producer_fenced ? error_code::invalid_producer_epoch
                                                                         : code;
}

}  // namespace ferry::broker
