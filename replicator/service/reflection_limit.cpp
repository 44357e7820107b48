#include "replicator/service/reflection_limit.hpp"

#include <atomic>
#include <string_view>

#include <grpcpp/server_builder.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/server_interceptor.h>

namespace ferry::replicator {
namespace {

namespace hooks = grpc::experimental;

// It lives as long as its stream.
class reflection_stream final : public hooks::Interceptor {
public:
    reflection_stream(hooks::ServerRpcInfo& call, std::atomic<int>& open)
        : call_{call}, open_{open}, is_surplus_{++open > reflection_streams_max} {}
    ~reflection_stream() override { --open_; }

    void Intercept(hooks::InterceptorBatchMethods* batch) override {
        if (is_surplus_ &&
            batch->QueryInterceptionHookPoint(hooks::InterceptionHookPoints::POST_RECV_INITIAL_METADATA)) {
            call_.server_context()->TryCancel();
        }
        batch->Proceed();
    }

private:
    hooks::ServerRpcInfo& call_;
    std::atomic<int>& open_;
    bool is_surplus_;
};

class reflection_counter final : public hooks::ServerInterceptorFactoryInterface {
public:
    hooks::Interceptor* CreateServerInterceptor(hooks::ServerRpcInfo* call) override {
        const bool is_reflection =
            call->method() != nullptr && std::string_view{call->method()}.starts_with("/grpc.reflection.");
        return is_reflection ? new reflection_stream{*call, open_} : nullptr;
    }

private:
    std::atomic<int> open_;
};

}  // namespace

void limit_reflection(grpc::ServerBuilder& builder) {
    std::vector<std::unique_ptr<hooks::ServerInterceptorFactoryInterface>> factories;
    factories.push_back(std::make_unique<reflection_counter>());
    builder.experimental().SetInterceptorCreators(std::move(factories));
}

}  // namespace ferry::replicator
