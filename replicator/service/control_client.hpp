#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/io/address.hpp"
#include "base/time.hpp"
#include "ferry/v1/replicator.pb.h"
#include "replicator/service/control_login.hpp"

namespace grpc {
class Channel;
class ClientContext;
class Status;
}  // namespace grpc

namespace ferry::replicator {

// The other end of control_server. Its calls block.
class control_client {
public:
    control_client(address server, duration timeout, control_login login = {});

    result<v1::GetStatusResponse> call(const v1::GetStatusRequest& request);
    result<v1::PauseResponse> call(const v1::PauseRequest& request);
    result<v1::ResumeResponse> call(const v1::ResumeRequest& request);
    result<v1::TranslateResponse> call(const v1::TranslateRequest& request);
    result<v1::MoveGroupResponse> call(const v1::MoveGroupRequest& request);
    result<v1::ReseedResponse> call(const v1::ReseedRequest& request);
    result<v1::RetireResponse> call(const v1::RetireRequest& request);

    // For calls to the other services.
    [[nodiscard]] const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
    [[nodiscard]] duration timeout() const { return timeout_; }
    // Adds the token.
    void prepare(grpc::ClientContext& context) const;
    [[nodiscard]] error explain(const grpc::Status& status) const;

private:
    template <class Response, class Method, class Request>
    result<Response> invoke(Method method, const Request& request);

    address server_;
    duration timeout_;
    control_login login_;
    std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace ferry::replicator
