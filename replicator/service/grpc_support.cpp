#include "replicator/service/grpc_support.hpp"

#include <algorithm>
#include <array>

#include <absl/synchronization/mutex.h>
#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>

#include "base/log.hpp"
#include "base/text/printable.hpp"
#include "replicator/service/gatekeeper.hpp"

namespace ferry::replicator {
namespace {

struct status_pair {
    error_kind kind;
    grpc::StatusCode code;
};

constexpr auto status_pairs = std::to_array<status_pair>({
    {error_kind::invalid, grpc::INVALID_ARGUMENT},
    {error_kind::unreachable, grpc::UNAVAILABLE},
    {error_kind::timed_out, grpc::DEADLINE_EXCEEDED},
    {error_kind::too_large, grpc::RESOURCE_EXHAUSTED},
    {error_kind::unsupported, grpc::UNIMPLEMENTED},
    {error_kind::denied, grpc::PERMISSION_DENIED},
    {error_kind::refused, grpc::FAILED_PRECONDITION},
    {error_kind::not_found, grpc::NOT_FOUND},
    {error_kind::in_use, grpc::ABORTED},
});

}  // namespace

void prepare_grpc() {
    // Debian builds Abseil with lock-order checks, which abort even a release build.
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
    // Every failure that matters also comes back as a value, and is reported in our own words.
    gpr_set_log_function([](gpr_log_func_args* line) {
        // Except the last words before an abort.
        if (std::string_view{line->message}.starts_with("assertion failed")) {
            log::error("grpc: {}:{}: {}", line->file, line->line, line->message);
        } else {
            log::debug("grpc: {}", line->message);
        }
    });
    google::protobuf::SetLogHandler([](google::protobuf::LogLevel, const char*, int,
                                       const std::string& line) { log::debug("protobuf: {}", line); });
}

grpc::Status to_grpc_status(const error& failure) {
    // The message travels in a header, and clients take 8 KiB of those.
    constexpr std::size_t message_bytes_max = 2000;
    const auto* const pair = std::ranges::find(status_pairs, failure.kind, &status_pair::kind);
    const grpc::StatusCode code = pair == status_pairs.end() ? grpc::INTERNAL : pair->code;
    return {failure.peer_code == unknown_caller ? grpc::UNAUTHENTICATED : code,
            printable(printable(failure.message).substr(0, message_bytes_max))};
}

error from_grpc_status(const grpc::Status& status) {
    const auto* const pair = std::ranges::find(status_pairs, status.error_code(), &status_pair::code);
    return {pair == status_pairs.end() ? error_kind::io : pair->kind, printable(status.error_message())};
}

}  // namespace ferry::replicator
