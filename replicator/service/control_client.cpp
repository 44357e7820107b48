#include "replicator/service/control_client.hpp"

#include <grpcpp/create_channel.h>

#include "base/text/quantities.hpp"
#include "ferry/v1/replicator.grpc.pb.h"
#include "replicator/service/grpc_support.hpp"

namespace ferry::replicator {

control_client::control_client(address server, duration timeout, control_login login)
    : server_{std::move(server)}, timeout_{timeout}, login_{std::move(login)} {
    constexpr int reply_bytes_max = 256 << 20;  // About two million partitions.
    prepare_grpc();
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(reply_bytes_max);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
    if (!login_.server_name.empty()) {
        arguments.SetSslTargetNameOverride(login_.server_name);
    }
    const kafka::pem_texts& texts = login_.certificates;
    const auto credentials = login_.tls ? grpc::SslCredentials({texts.trusted, texts.key, texts.certificates})
                                        : grpc::InsecureChannelCredentials();
    channel_ = grpc::CreateCustomChannel("dns:///" + server_.text(), credentials, arguments);
}

void control_client::prepare(grpc::ClientContext& context) const {
    if (!login_.token.empty()) {
        context.AddMetadata("authorization", "Bearer " + login_.token);
    }
}

error control_client::explain(const grpc::Status& status) const {
    error failure = from_grpc_status(status);
    if (status.error_code() == grpc::UNAUTHENTICATED) {
        return {error_kind::denied,
                failure.message + ". Give --token-file or FERRY_TOKEN, or --tls-certificate and --tls-key"};
    }
    if (failure.kind == error_kind::unreachable && channel_->GetState(false) != GRPC_CHANNEL_READY) {
        failure.message = diagnose_connection(server_, login_);
    } else if (failure.kind == error_kind::timed_out) {
        failure.message =
            fmt::format("{} did not answer within {}. `ferry status` shows whether it took effect",
                        server_.text(), duration_text(timeout_));
    }
    return failure;
}

template <class Response, class Method, class Request>
result<Response> control_client::invoke(Method method, const Request& request) {
    grpc::ClientContext context;
    prepare(context);
    context.set_deadline(std::chrono::system_clock::now() + timeout_);
    v1::ReplicatorService::Stub stub{channel_};
    Response response;
    const grpc::Status status = (stub.*method)(&context, request, &response);
    if (status.ok()) {
        return response;
    }
    return fail(explain(status));
}

result<v1::GetStatusResponse> control_client::call(const v1::GetStatusRequest& request) {
    return invoke<v1::GetStatusResponse>(&v1::ReplicatorService::Stub::GetStatus, request);
}

result<v1::PauseResponse> control_client::call(const v1::PauseRequest& request) {
    return invoke<v1::PauseResponse>(&v1::ReplicatorService::Stub::Pause, request);
}

result<v1::ResumeResponse> control_client::call(const v1::ResumeRequest& request) {
    return invoke<v1::ResumeResponse>(&v1::ReplicatorService::Stub::Resume, request);
}

result<v1::TranslateResponse> control_client::call(const v1::TranslateRequest& request) {
    return invoke<v1::TranslateResponse>(&v1::ReplicatorService::Stub::Translate, request);
}

result<v1::MoveGroupResponse> control_client::call(const v1::MoveGroupRequest& request) {
    return invoke<v1::MoveGroupResponse>(&v1::ReplicatorService::Stub::MoveGroup, request);
}

result<v1::ReseedResponse> control_client::call(const v1::ReseedRequest& request) {
    return invoke<v1::ReseedResponse>(&v1::ReplicatorService::Stub::Reseed, request);
}

result<v1::RetireResponse> control_client::call(const v1::RetireRequest& request) {
    return invoke<v1::RetireResponse>(&v1::ReplicatorService::Stub::Retire, request);
}

}  // namespace ferry::replicator
