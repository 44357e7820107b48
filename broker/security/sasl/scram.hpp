#pragma once

#include "base/io/random.hpp"
#include "broker/metadata/cluster_image.hpp"
#include "broker/security/sasl/mechanism.hpp"

namespace ferry::broker {

std::string_view name_of(scram_mechanism mechanism);

// What is stored for a password, which the admin client has salted and hashed.
outcome<scram_credential> make_scram_credential(scram_mechanism mechanism, std::int32_t iterations,
                                                std::string_view salt, std::string_view salted_password);

// RFC 5802, against the credentials that are in the image when a client logs in.
std::unique_ptr<sasl_mechanism> make_scram(scram_mechanism mechanism, const cluster_image& cluster,
                                           random_source& random);

}  // namespace ferry::broker
