#pragma once

#include <functional>
#include <future>
#include <memory>
#include <string>

#include <grpcpp/server_context.h>

#include "base/async/combinators.hpp"
#include "base/log.hpp"
#include "replicator/service/call_context.hpp"
#include "replicator/service/control_server.hpp"
#include "replicator/service/grpc_security.hpp"
#include "replicator/service/grpc_support.hpp"

namespace ferry::replicator {

// A call that only reads needs the role `read`. Every other needs `operate`, and is logged.
enum class call_kind : std::uint8_t { reads, changes };

// The way from gRPC's threads to the flows' loop, for every service. Destroy it on that loop's thread.
class call_bridge {
public:
    call_bridge(event_loop& loop, flow_set& flows, std::vector<known_caller> callers)
        : loop_{loop},
          flows_{flows},
          gate_{loop, std::move(callers)},
          tasks_{std::make_shared<task_group>(loop)} {}
    ~call_bridge() { tasks_->cancel(); }

    // Every call comes through here first. Gives the caller's name.
    template <class Request>
    result<std::string> admit(const grpc::ServerContext& context, call_kind kind,
                              const Request& request) const {
        const caller_proof proof = proof_of(context);
        const bool only_reads = kind == call_kind::reads;
        result<std::string> caller =
            gate_.admit(proof, only_reads ? caller_role::read : caller_role::operate);
        if (!caller) {
            // Without the port, so that the log can count repeats.
            log::warning("control: refused {} from {}: {}", Request::descriptor()->name(),
                         proof.peer.substr(0, proof.peer.rfind(':')), caller.error().message);
        } else if (!only_reads) {
            log::info("{} sends {} {}", *caller, Request::descriptor()->name(), request.ShortDebugString());
        }
        return caller;
    }

    // Runs the work on the loop and waits for it. The work goes on to its deadline if the caller hangs up.
    template <class T>
    result<T> run(grpc::ServerContext& context, std::string caller,
                  std::function<task<result<T>>(call_context)> work);

    // Only starts it, with no deadline. For a stream, whose work must notice by itself that the caller has
    // gone.
    void start(std::string caller, std::function<task<>(call_context)> work) {
        loop_.post([call = call_context{loop_, flows_, std::move(caller), instant::max()},
                    tasks = std::weak_ptr{tasks_}, work = std::move(work)] {
            if (const auto group = tasks.lock()) {
                group->spawn(work(call));
            }
        });
    }

    // A whole call that has one answer, which comes from the overload of `serve` for its request.
    template <class Request, class Response>
    grpc::Status answer(grpc::ServerContext& context, call_kind kind, const Request& request,
                        Response& response);

private:
    template <class T>
    static task<> fulfil(call_context call, std::function<task<result<T>>(call_context)> work,
                         std::promise<result<T>> promised) {
        auto outcome = co_await with_deadline(call.loop, call.deadline, work(call));
        promised.set_value(std::move(outcome).value_or(
            fail(error_kind::timed_out,
                 "the flow did not finish in time; `ferry status` shows what it waits for")));
    }

    event_loop& loop_;
    flow_set& flows_;
    gatekeeper gate_;
    std::shared_ptr<task_group> tasks_;  // Shared, since a posted call may reach the loop after our end.
};

template <class T>
result<T> call_bridge::run(grpc::ServerContext& context, std::string caller,
                           std::function<task<result<T>>(call_context)> work) {
    const duration patience =
        std::min(context.deadline() - std::chrono::system_clock::now(), control_call_time_max);
    std::promise<result<T>> promised;
    std::future<result<T>> answered = promised.get_future();
    loop_.post([call = call_context{loop_, flows_, std::move(caller)}, tasks = std::weak_ptr{tasks_},
                patience, work = std::move(work), promised = std::move(promised)]() mutable {
        if (const auto group = tasks.lock()) {
            call.deadline = call.loop.now() + patience;
            group->spawn(fulfil(std::move(call), std::move(work), std::move(promised)));
        }
    });
    while (answered.wait_for(20ms) != std::future_status::ready) {
        if (context.IsCancelled()) {
            return fail(error_kind::unreachable, "the call was cancelled");
        }
    }
    return answered.get();
}

template <class Request, class Response>
grpc::Status call_bridge::answer(grpc::ServerContext& context, call_kind kind, const Request& request,
                                 Response& response) {
    const result<std::string> caller = admit(context, kind, request);
    if (!caller) {
        return to_grpc_status(caller.error());
    }
    result<Response> outcome = run<Response>(
        context, *caller, [request](call_context call) { return serve(std::move(call), request); });
    if (!outcome) {
        return to_grpc_status(outcome.error());
    }
    response = *std::move(outcome);
    return grpc::Status::OK;
}

}  // namespace ferry::replicator
