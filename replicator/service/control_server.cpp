#include "replicator/service/control_server.hpp"

#include <map>

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server_builder.h>

#include "ferry/v1/replicator.grpc.pb.h"
#include "grpc/health/v1/health.pb.h"
#include "replicator/service/call_bridge.hpp"
#include "replicator/service/calls.hpp"
#include "replicator/service/failover/failover_service.hpp"
#include "replicator/service/grpc_support.hpp"
#include "replicator/service/health.hpp"
#include "replicator/service/reflection_limit.hpp"
#include "replicator/status/pacing.hpp"

namespace ferry::replicator {
namespace {

class grpc_control_server final : public control_server, public v1::ReplicatorService::Service {
public:
    grpc_control_server(event_loop& loop, flow_set& flows, const access_settings& access)
        : loop_{loop}, flows_{flows}, bridge_{loop, flows, access.callers}, tasks_{loop} {}

    ~grpc_control_server() override {
        // The deadline cancels the calls that wait for the loop, which this thread is not turning.
        if (server_) {
            server_->Shutdown(std::chrono::system_clock::now() + 50ms);
        }
    }

    result<> listen(const address& on, const std::optional<kafka::tls_settings>& tls);
    [[nodiscard]] address local() const override { return local_; }

    grpc::Status GetStatus(grpc::ServerContext* context, const v1::GetStatusRequest* request,
                           v1::GetStatusResponse* response) override {
        return bridge_.answer(*context, call_kind::reads, *request, *response);
    }

    grpc::Status Pause(grpc::ServerContext* context, const v1::PauseRequest* request,
                       v1::PauseResponse* response) override {
        return bridge_.answer(*context, call_kind::changes, *request, *response);
    }

    grpc::Status Resume(grpc::ServerContext* context, const v1::ResumeRequest* request,
                        v1::ResumeResponse* response) override {
        return bridge_.answer(*context, call_kind::changes, *request, *response);
    }

    grpc::Status Translate(grpc::ServerContext* context, const v1::TranslateRequest* request,
                           v1::TranslateResponse* response) override {
        return bridge_.answer(*context, call_kind::reads, *request, *response);
    }

    grpc::Status MoveGroup(grpc::ServerContext* context, const v1::MoveGroupRequest* request,
                           v1::MoveGroupResponse* response) override {
        return bridge_.answer(*context, call_kind::changes, *request, *response);
    }

    grpc::Status Reseed(grpc::ServerContext* context, const v1::ReseedRequest* request,
                        v1::ReseedResponse* response) override {
        return bridge_.answer(*context, call_kind::changes, *request, *response);
    }

    grpc::Status Retire(grpc::ServerContext* context, const v1::RetireRequest* request,
                        v1::RetireResponse* response) override {
        return bridge_.answer(*context, call_kind::changes, *request, *response);
    }

private:
    task<> publish_health();

    event_loop& loop_;
    flow_set& flows_;
    address local_;
    call_bridge bridge_;
    std::unique_ptr<grpc::Service> failovers_ = make_failover_service(bridge_);
    std::shared_ptr<grpc::ServerCredentials> credentials_;  // The server calls back into them.
    std::unique_ptr<grpc::Server> server_;
    task_group tasks_;
};

result<> grpc_control_server::listen(const address& on, const std::optional<kafka::tls_settings>& tls) {
    prepare_grpc();
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::health::v1::HealthCheckRequest::descriptor();  // Links the description in, for reflection.

    TRY_ASSIGN(credentials_, server_credentials(tls));
    grpc::ServerBuilder builder;
    int port = 0;
    builder.AddListeningPort(on.text(), credentials_, &port);
    // Otherwise a second instance shares the port in silence, and calls reach either.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(control_request_bytes_max);
    builder.SetResourceQuota(grpc::ResourceQuota{}.SetMaxThreads(control_threads_max));
    limit_reflection(builder);
    builder.RegisterService(this);
    builder.RegisterService(failovers_.get());
    server_ = builder.BuildAndStart();
    if (!server_) {
        return fail(error_kind::in_use,
                    "cannot listen on {}: it is in use, or is not an address of this host", on.text());
    }
    local_ = {on.host, static_cast<std::uint16_t>(port)};
    server_->GetHealthCheckService()->SetServingStatus("", false);
    server_->GetHealthCheckService()->SetServingStatus(v1::ReplicatorService::service_full_name(), true);
    tasks_.spawn(publish_health());
    return {};
}

task<> grpc_control_server::publish_health() {
    constexpr pacing health_pace{1s, 500, 30s};
    // gRPC tells its watchers of every call, not only of changes.
    std::map<std::string, std::optional<bool>> published;
    const auto publish = [&](const std::string& service, bool serving) {
        if (std::exchange(published[service], serving) != serving) {
            server_->GetHealthCheckService()->SetServingStatus(service, serving);
        }
    };
    for (;;) {
        std::vector<flow_status> statuses = co_await flows_.statuses();
        bool all_ready = !statuses.empty();  // The server listens before the flows are started.
        const std::size_t partitions = partitions_in(statuses);
        for (const flow_status& flow : statuses) {
            all_ready = all_ready && is_ready(flow.state);
            publish("flow/" + flow.name, is_ready(flow.state));
        }
        publish("", all_ready);
        const bool has_flows = !std::exchange(statuses, {}).empty();
        co_await loop_.sleep_for(has_flows ? health_pace.among(all_ready ? partitions : partitions / 10)
                                           : 10ms);
    }
}

}  // namespace

result<std::unique_ptr<control_server>> control_server::start(event_loop& loop, flow_set& flows,
                                                              const address& on,
                                                              const access_settings& access) {
    auto server = std::make_unique<grpc_control_server>(loop, flows, access);
    TRY(server->listen(on, access.tls));
    return server;
}

}  // namespace ferry::replicator
