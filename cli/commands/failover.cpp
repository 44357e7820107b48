#include <CLI/CLI.hpp>
#include <google/protobuf/util/time_util.h>

#include "base/text/quantities.hpp"
#include "cli/commands/commands.hpp"
#include "cli/operation_command.hpp"

namespace ferry::cli {

action define_failover(CLI::App& options) {
    struct choices : operation_command {
        bool force = false;
        bool source_alive = false;
        std::optional<std::string> max_loss;
        bool no_reverse = false;
        bool undo = false;
    };
    const auto chosen = std::make_shared<choices>();
    chosen->add_to(options);
    CLI::Option* const force =
        options.add_flag("--force", chosen->force, "The source is gone. What is not copied stays there");
    options.add_flag("--source-alive", chosen->source_alive, "Force it although the source answers")
        ->needs(force);
    options.add_option("--max-loss", chosen->max_loss, "Refuse if the copy is older than this")
        ->type_name("DURATION")
        ->needs(force);
    options.add_flag("--no-reverse", chosen->no_reverse, "A one-way migration: copy nothing back");
    chosen->add_producers_stopped(options);
    options
        .add_flag("--undo", chosen->undo,
                  "Take the latest promotion back, while no application has written to the target")
        ->excludes("--force", "--topic", "--no-reverse", "--producers-stopped");

    return [chosen] {
        return chosen->run([&](replicator::failover_client& client,
                               const v1::OperationOptions& common) -> result<v1::Operation> {
            if (chosen->undo) {
                return client.begin(chosen->request<v1::UndoRequest>(common));
            }
            auto request = chosen->request<v1::FailoverRequest>(common);
            request.set_force(chosen->force);
            request.set_source_alive(chosen->source_alive);
            request.set_no_reverse(chosen->no_reverse);
            if (chosen->max_loss) {
                const result<duration> loss = parse_duration(*chosen->max_loss);
                if (!loss) {
                    return fail(loss.error().within("--max-loss"));
                }
                *request.mutable_max_loss() =
                    google::protobuf::util::TimeUtil::MillisecondsToDuration(to_millis(*loss));
            }
            return client.begin(request);
        });
    };
}

}  // namespace ferry::cli
