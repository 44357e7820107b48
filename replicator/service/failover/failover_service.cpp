#include "replicator/service/failover/failover_service.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <semaphore>

#include "ferry/v1/failover.grpc.pb.h"
#include "replicator/service/failover/failover_calls.hpp"

namespace ferry::replicator {
namespace {

// Between a stream's work on the loop, which must never wait, and the gRPC thread that writes it.
template <class Response>
class stream_pipe {
public:
    bool put(Response next) {
        const std::scoped_lock lock{mutex_};
        if (unsent_.size() >= unsent_messages_max) {
            outcome_ = fail(error_kind::too_large, "the caller does not read its stream");
        }
        if (!outcome_) {
            unsent_.push_back(std::move(next));
        }
        changed_.notify_all();
        return !outcome_;
    }

    // The first outcome stands.
    void close(result<> outcome) {
        const std::scoped_lock lock{mutex_};
        outcome_ = outcome_.value_or(std::move(outcome));
        changed_.notify_all();
    }

    bool is_closed() {
        const std::scoped_lock lock{mutex_};
        return outcome_.has_value();
    }

    // Waits a moment. Gives the outcome once nothing is left to send.
    std::optional<result<>> take(std::deque<Response>& messages) {
        std::unique_lock lock{mutex_};
        changed_.wait_for(lock, 20ms, [this] { return outcome_ || !unsent_.empty(); });
        messages = std::exchange(unsent_, {});
        return messages.empty() ? outcome_ : std::nullopt;
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Response> unsent_;
    std::optional<result<>> outcome_;
};

template <class Request, class Response>
task<> fill_pipe(call_context call, Request request, std::shared_ptr<stream_pipe<Response>> pipe) {
    std::optional<result<>> outcome;
    condition finished{call.loop};
    task_group working{call.loop};
    const stream_sender<Response> send = [&](Response next) { return pipe->put(std::move(next)); };
    working.spawn(detail::store_outcome(serve(call, std::move(request), send), outcome, &finished));
    while (!outcome && !pipe->is_closed()) {
        co_await finished.wait_for(200ms);
    }
    pipe->close(outcome.value_or(result<>{}));
}

class grpc_failover_service final : public v1::FailoverService::Service {
public:
    explicit grpc_failover_service(call_bridge& bridge) : bridge_{bridge} {}

    grpc::Status Failover(grpc::ServerContext* context, const v1::FailoverRequest* request,
                          v1::FailoverResponse* response) override {
        return begin(*context, *request, *response);
    }

    grpc::Status Failback(grpc::ServerContext* context, const v1::FailbackRequest* request,
                          v1::FailbackResponse* response) override {
        return begin(*context, *request, *response);
    }

    grpc::Status Rescue(grpc::ServerContext* context, const v1::RescueRequest* request,
                        v1::RescueResponse* response) override {
        return begin(*context, *request, *response);
    }

    grpc::Status Undo(grpc::ServerContext* context, const v1::UndoRequest* request,
                      v1::UndoResponse* response) override {
        return begin(*context, *request, *response);
    }

    grpc::Status Drill(grpc::ServerContext* context, const v1::DrillRequest* request,
                       v1::DrillResponse* response) override {
        return begin(*context, *request, *response);
    }

    grpc::Status Unfence(grpc::ServerContext* context, const v1::UnfenceRequest* request,
                         v1::UnfenceResponse* response) override {
        return bridge_.answer(*context, call_kind::changes, *request, *response);
    }

    grpc::Status GetOperation(grpc::ServerContext* context, const v1::GetOperationRequest* request,
                              v1::GetOperationResponse* response) override {
        return bridge_.answer(*context, call_kind::reads, *request, *response);
    }

    grpc::Status ListOperations(grpc::ServerContext* context, const v1::ListOperationsRequest* request,
                                v1::ListOperationsResponse* response) override {
        return bridge_.answer(*context, call_kind::reads, *request, *response);
    }

    grpc::Status CancelOperation(grpc::ServerContext* context, const v1::CancelOperationRequest* request,
                                 v1::CancelOperationResponse* response) override {
        return bridge_.answer(*context, call_kind::changes, *request, *response);
    }

    grpc::Status WatchOperation(grpc::ServerContext* context, const v1::WatchOperationRequest* request,
                                grpc::ServerWriter<v1::WatchOperationResponse>* writer) override {
        return stream(*context, call_kind::reads, *request, *writer);
    }

    grpc::Status WatchFlows(grpc::ServerContext* context, const v1::WatchFlowsRequest* request,
                            grpc::ServerWriter<v1::WatchFlowsResponse>* writer) override {
        return stream(*context, call_kind::reads, *request, *writer);
    }

    // It changes nothing, but can load both clusters and the link between them.
    grpc::Status Verify(grpc::ServerContext* context, const v1::VerifyRequest* request,
                        grpc::ServerWriter<v1::VerifyResponse>* writer) override {
        return stream(*context, call_kind::changes, *request, *writer);
    }

private:
    template <class Request, class Response>
    grpc::Status begin(grpc::ServerContext& context, const Request& request, Response& response) {
        return bridge_.answer(context, request.options().dry_run() ? call_kind::reads : call_kind::changes,
                              request, response);
    }

    template <class Request, class Response>
    grpc::Status stream(grpc::ServerContext& context, call_kind kind, const Request& request,
                        grpc::ServerWriter<Response>& writer) {
        const result<std::string> caller = bridge_.admit(context, kind, request);
        if (!caller) {
            return to_grpc_status(caller.error());
        }
        if (!free_streams_.try_acquire()) {
            return to_grpc_status(
                {error_kind::too_large, fmt::format("{} streams are open already", control_streams_max)});
        }
        const auto pipe = std::make_shared<stream_pipe<Response>>();
        bridge_.start(*caller, [request, pipe](call_context call) {
            return fill_pipe(std::move(call), request, pipe);
        });
        std::optional<result<>> outcome;
        for (std::deque<Response> messages; !context.IsCancelled() && !outcome;) {
            outcome = pipe->take(messages);
            for (const Response& message : messages) {
                writer.Write(message);
            }
        }
        pipe->close({});
        free_streams_.release();
        if (!outcome) {
            return grpc::Status::CANCELLED;
        }
        return *outcome ? grpc::Status::OK : to_grpc_status(outcome->error());
    }

    call_bridge& bridge_;
    std::counting_semaphore<> free_streams_{control_streams_max};
};

}  // namespace

std::unique_ptr<grpc::Service> make_failover_service(call_bridge& bridge) {
    return std::make_unique<grpc_failover_service>(bridge);
}

}  // namespace ferry::replicator
