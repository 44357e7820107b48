#pragma once

#include "base/io/random.hpp"
#include "kafka/security/sasl.hpp"

namespace ferry::kafka {

// Fewer would let a false broker guess the password cheaply (RFC 7677).
inline constexpr int scram_iterations_min = 4096;
// The broker picks the number, and the hashing holds a thread. Kafka itself stops at 16,384.
inline constexpr int scram_iterations_max = 65536;

// RFC 5802, without channel binding. As in Kafka, names and passwords are taken as they are, without
// SASLprep.
std::unique_ptr<sasl_exchange> begin_scram(const sasl_settings& settings, std::string password,
                                           random_source& random);

}  // namespace ferry::kafka
