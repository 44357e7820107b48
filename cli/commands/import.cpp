#include <cstdio>

#include <CLI/CLI.hpp>

#include "base/text/printable.hpp"
#include "cli/commands/commands.hpp"
#include "cli/settings_options.hpp"
#include "replicator/importing/importer.hpp"

namespace ferry::cli {
namespace {

struct import_choices {
    std::vector<std::string> paths;
    replicator::importing::import_options options;
};

result<exit_status> run_import(const import_choices& chosen) {
    std::vector<replicator::importing::given_file> files;
    for (const std::string& path : chosen.paths) {
        const result<std::string> bytes = chosen.options.around.file(path);
        if (!bytes) {
            return fail(error_kind::invalid, "{}", bytes.error().message);
        }
        files.push_back({path, *bytes});
    }
    TRY_ASSIGN(const auto done, import_files(files, chosen.options));
    print(done.configuration);
    std::string report;
    for (const std::string& line : done.keys) {
        report += printable(line) + "\n";
    }
    for (const std::string& line : done.notes) {
        report += fmt::format("note: {}\n", printable(line));
    }
    report += fmt::format("{}. Next, `ferry check --config FILE` shows what ferry would take over.\n",
                          done.summary);
    std::fputs(report.c_str(), stderr);
    return exit_status::done;
}

}  // namespace

action define_import(CLI::App& options) {
    const auto chosen = std::make_shared<import_choices>();
    options
        .add_option("FILE", chosen->paths,
                    "mm2.properties, a Strimzi resource, or connectors' JSON with their worker's properties")
        ->required();
    add_mirror_maker_version(options, chosen->options.version);
    return [chosen] { return run_import(*chosen); };
}

}  // namespace ferry::cli
