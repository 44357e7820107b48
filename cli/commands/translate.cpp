#include <CLI/CLI.hpp>

#include "base/text/printable.hpp"
#include "cli/commands/commands.hpp"
#include "cli/daemon_options.hpp"
#include "replicator/service/json.hpp"

namespace ferry::cli {

action define_translate(CLI::App& options) {
    struct choices {
        daemon_options daemon;
        v1::TranslateRequest request;
        std::int32_t partition = 0;
        std::int64_t offset = 0;
        bool reverse = false;
    };
    const auto chosen = std::make_shared<choices>();
    options.add_option("FLOW", *chosen->request.mutable_flow(), "The flow's name")->required();
    options.add_option("--topic", *chosen->request.mutable_topic(), "By its name on the source")->required();
    options.add_option("--partition", chosen->partition, "The partition's number")->required();
    options.add_option("--offset", chosen->offset, "The next offset that a consumer would read")->required();
    options.add_flag("--reverse", chosen->reverse, "From the target to the source");
    chosen->daemon.add_to(options);

    return [chosen]() -> result<exit_status> {
        chosen->request.set_partition(chosen->partition);
        chosen->request.set_offset(chosen->offset);
        chosen->request.set_reverse(chosen->reverse);
        TRY_ASSIGN(replicator::control_client client, chosen->daemon.connect());
        TRY_ASSIGN(const v1::TranslateResponse answer, client.call(chosen->request));
        const std::string caveat =
            answer.exact() ? "" : fmt::format(" (not exact: {})", answer.explanation());
        print(chosen->daemon.json ? replicator::json_text(answer)
                                  : printable(fmt::format("{}{}", answer.offset(), caveat)));
        print("\n");
        return exit_status::done;
    };
}

}  // namespace ferry::cli
