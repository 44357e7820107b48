#include "broker/handlers/peer_handlers.hpp"

#include "kafka/wire/envelope.hpp"
#include "kafka/wire/metadata.hpp"

namespace ferry::broker {
namespace {

kafka::wire::envelope::response handle_envelope(peer_post& post, request_context& context,
                                                const kafka::wire::envelope::request& request) {
    const outcome<> allowed = context.sender().needs(acl_operation::cluster_action, resource::cluster());
    return {.error_code = allowed ? post.receive(request.request_data) : allowed.error().code};
}

kafka::wire::metadata::response tell_nothing(peer_post& /*post*/, request_context& /*context*/,
                                             const kafka::wire::metadata::request& /*request*/) {
    return {};
}

}  // namespace

void serve_peers(handler_registry& handlers, peer_post& post) {
    handlers.add({.oldest = 0, .newest = 0}, post, handle_envelope);
    handlers.add({.oldest = 0, .newest = 13}, post, tell_nothing);
}

}  // namespace ferry::broker
