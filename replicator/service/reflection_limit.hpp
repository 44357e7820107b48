#pragma once

namespace grpc {
class ServerBuilder;
}

namespace ferry::replicator {

// Reflection needs no credential, and each of its streams holds a control thread for as long as it is open.
inline constexpr int reflection_streams_max = 8;

// Further streams are cancelled.
void limit_reflection(grpc::ServerBuilder& builder);

}  // namespace ferry::replicator
