#pragma once

#include <functional>

#include "ferry/v1/failover.pb.h"
#include "replicator/service/control_client.hpp"

namespace ferry::replicator {

// The other end of FailoverService. Its calls block.
class failover_client {
public:
    explicit failover_client(control_client connection) : connection_{std::move(connection)} {}

    result<v1::Operation> begin(const v1::FailoverRequest& request);
    result<v1::Operation> begin(const v1::FailbackRequest& request);
    result<v1::Operation> begin(const v1::RescueRequest& request);
    result<v1::Operation> begin(const v1::UndoRequest& request);
    result<v1::Operation> begin(const v1::DrillRequest& request);
    result<v1::Operation> get(const std::string& id);
    result<v1::Operation> cancel(const std::string& id);
    result<v1::ListOperationsResponse> call(const v1::ListOperationsRequest& request);
    result<v1::UnfenceResponse> call(const v1::UnfenceRequest& request);

    // These have no deadline. They show each message, and give the last.
    result<v1::Operation> watch(const std::string& id, const std::function<void(const v1::Operation&)>& show);
    result<v1::VerifyResponse> verify(const v1::VerifyRequest& request,
                                      const std::function<void(const v1::VerifyResponse&)>& show);

private:
    template <class Response, class Method, class Request>
    result<Response> invoke(Method method, const Request& request);
    template <class Response, class Method, class Request>
    result<v1::Operation> operation_from(Method method, const Request& request);
    template <class Response, class Method, class Request, class Show>
    result<Response> read_stream(Method method, const Request& request, const Show& show);

    control_client connection_;
};

}  // namespace ferry::replicator
