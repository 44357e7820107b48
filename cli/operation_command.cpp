#include "cli/operation_command.hpp"

#include <algorithm>
#include <set>
#include <thread>

#include <CLI/CLI.hpp>
#include <google/protobuf/util/time_util.h>
#include <unistd.h>

#include "base/text/quantities.hpp"
#include "replicator/service/failover/operation_text.hpp"
#include "replicator/service/json.hpp"

namespace ferry::cli {
namespace {

constexpr int reconnections_max = 30;

bool is_blocked_by(const v1::Operation& draft, bool only_by_fence) {
    const auto is_blocker = [](const v1::Finding& found) { return found.severity() == "blocker"; };
    const auto is_allowed = [&](const v1::Finding& found) {
        return !is_blocker(found) || found.code() == "no_fence";
    };
    return std::ranges::any_of(draft.findings(), is_blocker) &&
           (!only_by_fence || std::ranges::all_of(draft.findings(), is_allowed));
}

// Prints each thing once.
class progress_printer {
public:
    void show(const v1::Operation& operation) {
        once(replicator::operation_title(operation));
        once(fmt::format("This is {0}. It goes on if you interrupt this command: see `ferry operations`.\n\n",
                         operation.id()));
        for (const v1::OperationStep& step : operation.steps()) {
            if (step.state() == "done") {
                once(replicator::step_text(step));
            }
        }
        for (const v1::Finding& found : operation.findings()) {
            once(replicator::finding_text(found));
        }
        if (operation.has_waiting_for()) {
            once(fmt::format("  {:>8}  for {}\n", "waiting", operation.waiting_for()));
        }
    }

private:
    void once(const std::string& text) {
        if (printed_.insert(text).second) {
            print(text);
        }
    }

    std::set<std::string> printed_;
};

std::string_view verdict_on(const v1::Operation& draft) {
    if (draft.state() == "ready") {
        return "Ready";
    }
    return is_blocked_by(draft, false) ? "NOT READY" : "It can be done, with warnings";
}

}  // namespace

void operation_command::add_to(CLI::App& options, bool has_timeout) {
    options.add_option("FLOW", flow, "The flow's name")->required();
    options
        .add_option("--topic", topics,
                    "Only this topic and its groups, by its name on the source. May be repeated")
        ->allow_extra_args(false);
    options.add_flag("--dry-run", dry_run,
                     "Check, and show the steps and their cost. Exits with 1 on a warning or a blocker");
    options.add_flag("--no-wait", no_wait, "Return once it has begun");
    options.add_option("--request-id", request_id, "A repeat with the same id gives the same operation")
        ->type_name("ID");
    consent.add_to(options);
    daemon.add_to(options);
    if (has_timeout) {
        options.remove_option(options.get_option("--timeout"));
        options
            .add_option("--timeout", timeout,
                        "A failover is rolled back unless it has promoted the target by then")
            ->type_name("DURATION")
            ->capture_default_str();
    }
}

void operation_command::add_producers_stopped(CLI::App& options) {
    options.add_flag("--producers-stopped", producers_stopped,
                     "You have stopped them: go on without a fence if there can be none, and hold none that "
                     "keeps ferry out");
}

result<exit_status> operation_command::run(const starter& start) {
    const result<duration> limit = parse_duration(timeout);
    if (!limit) {
        return fail(limit.error().within("--timeout"));
    }
    TRY_ASSIGN(replicator::control_client connection, daemon.connect());
    replicator::failover_client client{std::move(connection)};
    v1::OperationOptions options;
    options.set_request_id(request_id);
    options.set_dry_run(dry_run);
    *options.mutable_timeout() = google::protobuf::util::TimeUtil::MillisecondsToDuration(to_millis(*limit));
    if (!dry_run && !consent.given) {
        TRY(agree(client, start, options));
    }

    TRY_ASSIGN(v1::Operation operation, start(client, options));
    const bool is_draft = operation.id().empty();
    if (!is_draft && !no_wait && !dry_run) {
        TRY_ASSIGN(operation, follow_operation(client, operation.id(), daemon.json));
    } else if (daemon.json) {
        print(replicator::json_text(operation) + "\n");
    } else if (is_draft) {
        print(fmt::format("{}\n{}. Nothing was changed.\n", replicator::plan_text(operation),
                          verdict_on(operation)));
    } else {
        print(fmt::format("{}See `ferry operations show {} --watch`.\n",
                          replicator::operation_title(operation), operation.id()));
    }
    const std::string& state = operation.state();
    return state == "ready" || state == "running" || state == "succeeded" ? exit_status::done
                                                                          : exit_status::failed;
}

result<> operation_command::agree(replicator::failover_client& client, const starter& start,
                                  v1::OperationOptions options) {
    options.set_dry_run(true);
    TRY_ASSIGN(const v1::Operation draft, start(client, options));
    std::fputs((replicator::plan_text(draft) + "\n").c_str(), stderr);
    if (is_blocked_by(draft, true) && isatty(STDIN_FILENO) == 1) {
        TRY(consent.obtain(
            "Have you stopped every producer of those topics, and want to go on without a fence?"));
        producers_stopped = true;
        return {};
    }
    if (is_blocked_by(draft, false)) {
        return fail(error_kind::refused, "nothing was changed");
    }
    return consent.obtain("Go on?");
}

result<v1::Operation> follow_operation(replicator::failover_client& client, const std::string& id,
                                       bool as_json) {
    progress_printer printer;
    int failures = reconnections_max - 1;  // A daemon that has never answered is not waited for.
    const auto show = [&](const v1::Operation& next) {
        failures = 0;
        if (!as_json) {
            printer.show(next);
        }
    };
    for (;; std::this_thread::sleep_for(1s)) {
        result<v1::Operation> last = client.watch(id, show);
        if (!last && last.error().kind == error_kind::too_large) {
            // Other watchers have taken all the streams.
            last = client.get(id);
        }
        if (last) {
            show(*last);
        }
        if (last && last->done()) {
            print(as_json ? replicator::json_text(*last) + "\n" : "\n" + replicator::outcome_text(*last));
            return last;
        }
        if (!last && ++failures >= reconnections_max) {
            return fail(last.error().kind,
                        "{0}\nIf {1} is under way, any instance of its flow goes on with it. See `ferry "
                        "operations show {1}`",
                        last.error().message, id);
        }
    }
}

}  // namespace ferry::cli
