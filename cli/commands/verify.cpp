#include <CLI/CLI.hpp>
#include <google/protobuf/util/time_util.h>
#include <unistd.h>

#include "base/text/quantities.hpp"
#include "cli/commands/commands.hpp"
#include "cli/daemon_options.hpp"
#include "replicator/service/failover/failover_client.hpp"
#include "replicator/service/failover/operation_text.hpp"
#include "replicator/service/json.hpp"

namespace ferry::cli {
namespace {

struct verify_choices {
    daemon_options daemon;
    std::string flow;
    std::vector<std::string> topics;
    std::optional<std::string> from;
    std::optional<std::string> until;
    std::string rate = "50MiB";
};

// A moment, or how long ago.
result<google::protobuf::Timestamp> moment_from(std::string_view flag, const std::string& text) {
    const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
    const result<duration> ago = parse_duration(text);
    const result<wall_time> moment =
        ago ? now - std::chrono::floor<std::chrono::milliseconds>(*ago) : parse_time(text);
    if (!moment) {
        return fail(error_kind::invalid,
                    "{}: write a time like 2026-03-01T12:00:00Z, or how long ago, like 2h", flag);
    }
    return google::protobuf::util::TimeUtil::MillisecondsToTimestamp(to_millis(*moment));
}

result<v1::VerifyRequest> request_from(const verify_choices& chosen) {
    v1::VerifyRequest request;
    request.set_flow(chosen.flow);
    request.mutable_topics()->Add(chosen.topics.begin(), chosen.topics.end());
    if (chosen.from) {
        TRY_ASSIGN(*request.mutable_from(), moment_from("--from", *chosen.from));
    }
    if (chosen.until) {
        TRY_ASSIGN(*request.mutable_until(), moment_from("--until", *chosen.until));
    }
    const result<std::uint64_t> rate = parse_size(chosen.rate);
    if (!rate) {
        return fail(rate.error().within("--rate"));
    }
    request.set_bytes_per_second(static_cast<std::int64_t>(std::min<std::uint64_t>(*rate, INT64_MAX)));
    return request;
}

}  // namespace

action define_verify(CLI::App& options) {
    const auto chosen = std::make_shared<verify_choices>();
    options.add_option("FLOW", chosen->flow, "The flow's name")->required();
    options
        .add_option("--topic", chosen->topics, "Only this topic, by its name on the source. May be repeated")
        ->allow_extra_args(false);
    options.add_option("--from", chosen->from, "Only records from this time on, or from this long ago")
        ->type_name("TIME|DURATION");
    options.add_option("--until", chosen->until, "Only records before this")->type_name("TIME|DURATION");
    options.add_option("--rate", chosen->rate, "The most that is read in a second, of both sides together")
        ->type_name("SIZE")
        ->capture_default_str();
    chosen->daemon.add_to(options);
    options.remove_option(options.get_option("--timeout"));

    return [chosen]() -> result<exit_status> {
        TRY_ASSIGN(const v1::VerifyRequest request, request_from(*chosen));
        TRY_ASSIGN(replicator::control_client connection, chosen->daemon.connect());
        const auto draw = [](const std::string& line) {
            if (isatty(STDERR_FILENO) == 1) {
                std::fputs(fmt::format("\r{}\x1b[K", line).c_str(), stderr);
            }
        };
        const auto outcome = replicator::failover_client{std::move(connection)}.verify(
            request, [&](const v1::VerifyResponse& so_far) { draw(replicator::progress_bar(so_far)); });
        draw("");
        TRY(outcome);
        print(chosen->daemon.json ? replicator::json_text(*outcome) + "\n"
                                  : replicator::verification_text(*outcome));
        return outcome->differences().empty() ? exit_status::done : exit_status::failed;
    };
}

}  // namespace ferry::cli
