#include <CLI/CLI.hpp>

#include "base/text/printable.hpp"
#include "cli/commands/commands.hpp"
#include "cli/daemon_options.hpp"
#include "replicator/service/json.hpp"

namespace ferry::cli {

action define_move_group(CLI::App& options) {
    struct choices {
        daemon_options daemon;
        confirmation consent;
        v1::MoveGroupRequest request;
        bool follow = false;
    };
    const auto chosen = std::make_shared<choices>();
    options.add_option("FLOW", *chosen->request.mutable_flow(), "The flow's name")->required();
    options.add_option("GROUP", *chosen->request.mutable_group(), "The consumer group")->required();
    options.add_flag("--follow", chosen->follow,
                     "Undo a move: the target's offsets follow the source's again");
    chosen->consent.add_to(options);
    chosen->daemon.add_to(options);

    return [chosen]() -> result<exit_status> {
        const std::string& group = chosen->request.group();
        chosen->request.set_follow(chosen->follow);
        TRY_ASSIGN(replicator::control_client client, chosen->daemon.connect());
        TRY(chosen->consent.obtain(
            chosen->follow
                ? fmt::format("Overwrite the offsets that {} has on the target?", group)
                : fmt::format("Move {}? Its later commits on the source will not be synced.", group)));
        TRY_ASSIGN(const v1::MoveGroupResponse answer, client.call(chosen->request));
        const char* outcome =
            chosen->follow ? "follows the source again" : "has moved. Start its consumers on the target";
        print(chosen->daemon.json ? replicator::json_text(answer)
                                  : printable(fmt::format("{} {}", group, outcome)));
        print("\n");
        return exit_status::done;
    };
}

}  // namespace ferry::cli
