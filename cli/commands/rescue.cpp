#include <CLI/CLI.hpp>

#include "cli/commands/commands.hpp"
#include "cli/operation_command.hpp"

namespace ferry::cli {

action define_rescue(CLI::App& options) {
    struct choices : operation_command {
        std::string stranded;
    };
    static const std::map<std::string, v1::StrandedChoice> ways{
        {"append", v1::STRANDED_CHOICE_APPEND},
        {"side-topic", v1::STRANDED_CHOICE_SIDE_TOPIC},
        {"leave", v1::STRANDED_CHOICE_LEAVE}};
    const auto chosen = std::make_shared<choices>();
    options
        .add_option("--stranded", chosen->stranded,
                    "append: after the copy's newer records, which they replace in a compacted topic.\n"
                    "side-topic: in COPY.stranded on the target.\n"
                    "leave: only on the source, where a failback counts them as consumed")
        ->check(CLI::IsMember(ways))
        ->option_text("append|side-topic|leave")
        ->required();
    chosen->add_to(options, false);
    return [chosen] {
        return chosen->run([&](replicator::failover_client& client, const v1::OperationOptions& common) {
            auto request = chosen->request<v1::RescueRequest>(common);
            request.set_stranded(ways.at(chosen->stranded));
            return client.begin(request);
        });
    };
}

}  // namespace ferry::cli
