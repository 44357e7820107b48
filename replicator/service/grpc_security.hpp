#pragma once

#include <memory>
#include <optional>

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_context.h>

#include "replicator/service/gatekeeper.hpp"

namespace ferry::replicator {

// Each handshake takes up files that have changed, and keeps the former ones if they do not load. A client
// certificate is checked if one is offered. Fails with `invalid` if the files do not load now.
result<std::shared_ptr<grpc::ServerCredentials>> server_credentials(
    const std::optional<kafka::tls_settings>& tls);

caller_proof proof_of(const grpc::ServerContext& context);

}  // namespace ferry::replicator
