#include "replicator/service/control_server.hpp"

#include <algorithm>
#include <future>
#include <map>

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server_builder.h>

#include "base/async/combinators.hpp"
#include "base/log.hpp"
#include "ferry/v1/replicator.grpc.pb.h"
#include "grpc/health/v1/health.pb.h"
#include "replicator/service/calls.hpp"
#include "replicator/service/grpc_support.hpp"
#include "replicator/service/health.hpp"

namespace ferry::replicator {
namespace {

template <class Request, class Response>
task<> fulfil(event_loop& loop, flow_set& flows, duration patience, Request request,
              std::promise<result<Response>> answer) {
    const instant deadline = loop.now() + patience;
    auto outcome = co_await with_deadline(loop, deadline, serve(flows, std::move(request), deadline));
    answer.set_value(std::move(outcome).value_or(fail(
        error_kind::timed_out, "the flow did not finish in time; `ferry status` shows what it waits for")));
}

class grpc_control_server final : public control_server, public v1::Replicator::Service {
public:
    grpc_control_server(event_loop& loop, flow_set& flows)
        : loop_{loop}, flows_{flows}, tasks_{std::make_shared<task_group>(loop)} {}

    ~grpc_control_server() override {
        // The deadline cancels the calls that wait for the loop, which this thread is not turning.
        if (server_) {
            server_->Shutdown(std::chrono::system_clock::now() + 50ms);
        }
        tasks_->cancel();
    }

    result<> listen(const address& on);
    [[nodiscard]] address local() const override { return local_; }

    grpc::Status GetStatus(grpc::ServerContext* context, const v1::GetStatusRequest* request,
                           v1::GetStatusResponse* response) override {
        return call_on_loop(*context, *request, *response);
    }

    grpc::Status Pause(grpc::ServerContext* context, const v1::PauseRequest* request,
                       v1::PauseResponse* response) override {
        log::info("{} asks to pause {}", context->peer(), request->ShortDebugString());
        return call_on_loop(*context, *request, *response);
    }

    grpc::Status Resume(grpc::ServerContext* context, const v1::ResumeRequest* request,
                        v1::ResumeResponse* response) override {
        log::info("{} asks to resume {}", context->peer(), request->ShortDebugString());
        return call_on_loop(*context, *request, *response);
    }

    grpc::Status Translate(grpc::ServerContext* context, const v1::TranslateRequest* request,
                           v1::TranslateResponse* response) override {
        return call_on_loop(*context, *request, *response);
    }

    grpc::Status MoveGroup(grpc::ServerContext* context, const v1::MoveGroupRequest* request,
                           v1::MoveGroupResponse* response) override {
        log::info("{} asks to move {}", context->peer(), request->ShortDebugString());
        return call_on_loop(*context, *request, *response);
    }

    grpc::Status Reseed(grpc::ServerContext* context, const v1::ReseedRequest* request,
                        v1::ReseedResponse* response) override {
        log::info("{} asks to reseed {}", context->peer(), request->ShortDebugString());
        return call_on_loop(*context, *request, *response);
    }

    grpc::Status Retire(grpc::ServerContext* context, const v1::RetireRequest* request,
                        v1::RetireResponse* response) override {
        log::info("{} asks to retire {}", context->peer(), request->ShortDebugString());
        return call_on_loop(*context, *request, *response);
    }

private:
    template <class Request, class Response>
    grpc::Status call_on_loop(grpc::ServerContext& context, const Request& request, Response& response);
    task<> publish_health();

    event_loop& loop_;
    flow_set& flows_;
    address local_;
    std::unique_ptr<grpc::Server> server_;
    std::shared_ptr<task_group> tasks_;  // Shared, since a posted call may reach the loop after our end.
};

template <class Request, class Response>
grpc::Status grpc_control_server::call_on_loop(grpc::ServerContext& context, const Request& request,
                                               Response& response) {
    const duration patience =
        std::min(context.deadline() - std::chrono::system_clock::now(), control_call_time_max);
    std::promise<result<Response>> answer;
    std::future<result<Response>> answered = answer.get_future();
    loop_.post([&loop = loop_, tasks = std::weak_ptr{tasks_}, &flows = flows_, patience, request,
                answer = std::move(answer)]() mutable {
        if (const auto group = tasks.lock()) {
            group->spawn(fulfil(loop, flows, patience, request, std::move(answer)));
        }
    });
    while (answered.wait_for(20ms) != std::future_status::ready) {
        if (context.IsCancelled()) {
            return grpc::Status::CANCELLED;
        }
    }
    result<Response> outcome = answered.get();
    if (!outcome) {
        return to_grpc_status(outcome.error());
    }
    response = *std::move(outcome);
    return grpc::Status::OK;
}

result<> grpc_control_server::listen(const address& on) {
    prepare_grpc();
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::health::v1::HealthCheckRequest::descriptor();  // Links the description in, for reflection.

    grpc::ServerBuilder builder;
    int port = 0;
    builder.AddListeningPort(on.text(), grpc::InsecureServerCredentials(), &port);
    // Otherwise a second instance shares the port in silence, and calls reach either.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(control_request_bytes_max);
    builder.SetResourceQuota(grpc::ResourceQuota{}.SetMaxThreads(control_threads_max));
    builder.RegisterService(this);
    server_ = builder.BuildAndStart();
    if (!server_) {
        return fail(error_kind::in_use,
                    "cannot listen on {}: it is in use, or is not an address of this host", on.text());
    }
    local_ = {on.host, static_cast<std::uint16_t>(port)};
    server_->GetHealthCheckService()->SetServingStatus("", false);
    server_->GetHealthCheckService()->SetServingStatus(v1::Replicator::service_full_name(), true);
    tasks_->spawn(publish_health());
    return {};
}

task<> grpc_control_server::publish_health() {
    // gRPC tells its watchers of every call, not only of changes.
    std::map<std::string, std::optional<bool>> published;
    const auto publish = [&](const std::string& service, bool serving) {
        if (std::exchange(published[service], serving) != serving) {
            server_->GetHealthCheckService()->SetServingStatus(service, serving);
        }
    };
    for (;;) {
        const std::vector<flow_status> statuses = co_await flows_.statuses();
        bool all_ready = !statuses.empty();  // The server listens before the flows are started.
        for (const flow_status& flow : statuses) {
            all_ready = all_ready && is_ready(flow.state);
            publish("flow/" + flow.name, is_ready(flow.state));
        }
        publish("", all_ready);
        co_await loop_.sleep_for(statuses.empty() ? 10ms : 1000ms);
    }
}

}  // namespace

result<std::unique_ptr<control_server>> control_server::start(event_loop& loop, flow_set& flows,
                                                              const address& on) {
    auto server = std::make_unique<grpc_control_server>(loop, flows);
    TRY(server->listen(on));
    return server;
}

}  // namespace ferry::replicator
