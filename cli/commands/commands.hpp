#pragma once

#include <vector>

#include "cli/command.hpp"

namespace ferry::cli {

// Each of these, in a file of its name, declares a command's options and returns what runs it.
action define_run(CLI::App& options);
action define_check(CLI::App& options);
action define_status(CLI::App& options);
action define_pause(CLI::App& options);
action define_resume(CLI::App& options);
action define_failover(CLI::App& options);
action define_failback(CLI::App& options);
action define_rescue(CLI::App& options);
action define_unfence(CLI::App& options);
action define_operations(CLI::App& options);
action define_drill(CLI::App& options);
action define_verify(CLI::App& options);
action define_translate(CLI::App& options);
action define_move_group(CLI::App& options);
action define_reseed(CLI::App& options);
action define_retire(CLI::App& options);
action define_import(CLI::App& options);
action define_hand_back(CLI::App& options);
action define_broker(CLI::App& options);
action define_demo(CLI::App& options);
action define_completion(CLI::App& options);

struct command {
    const char* name;
    const char* summary;
    action (*define)(CLI::App& options);
};

// In the order of `ferry --help`.
inline std::vector<command> all_commands() {
    return {
        {"run", "Run the flows", define_run},
        {"check", "Check the configuration and the clusters, and list what would be copied", define_check},
        {"status", "Show each flow's state, lag and trouble", define_status},
        {"pause", "Stop copying a flow or a topic until it is resumed", define_pause},
        {"resume", "Go on with a paused or halted flow or topic", define_resume},
        {"failover", "Move a flow's applications to its target", define_failover},
        {"failback", "Move them back, and run the flow again", define_failback},
        {"rescue", "Decide about the records that a forced failover left on the source", define_rescue},
        {"unfence", "Lift a failover's fence on the source", define_unfence},
        {"operations", "List, show and cancel failovers and their like", define_operations},
        {"drill", "Rehearse a failover while mirroring goes on", define_drill},
        {"verify", "Compare the records on both sides", define_verify},
        {"translate", "Find where a consumer at an offset must go on at the other side", define_translate},
        {"move-group", "Move one consumer group to the target, ahead of the producers", define_move_group},
        {"reseed", "Delete a topic's copy, and copy it afresh", define_reseed},
        {"retire", "End the mirroring of a flow or a topic for good", define_retire},
        {"import", "Print ferry's configuration for that of MirrorMaker 2", define_import},
        {"hand-back", "End a flow, and give MirrorMaker 2 the positions that it has reached",
         define_hand_back},
        {"broker", "Run a Kafka-compatible broker", define_broker},
        {"demo", "Run regions, flows and some traffic on this machine", define_demo},
        {"completion", "Print a script that completes ferry's commands in a shell", define_completion},
    };
}

}  // namespace ferry::cli
