#include "cli/demo/topologies.hpp"

#include <filesystem>
#include <map>

#include "replicator/config/loader.hpp"

namespace ferry::cli {

result<replicator::replicator_settings> load_topology(const std::string& name_or_file) {
    static const std::map<std::string, std::string_view> built_in{
        {"standby", "flows: [{from: east, to: west}]"},
        {"active-active", "flows: [{from: east, to: west}, {from: west, to: east}]"},
        {"hub", "flows: [{from: east, to: hub}, {from: west, to: hub}, {from: north, to: hub}]"},
        {"chain", "flows: [{from: east, to: central}, {from: central, to: west}]"},
    };
    const auto found = built_in.find(name_or_file);
    if (std::error_code ignored; found == built_in.end() && !std::filesystem::exists(name_or_file, ignored)) {
        return fail(error_kind::invalid,
                    "--topology: \"{}\" is not standby, active-active, hub, chain or a file", name_or_file);
    }
    TRY_ASSIGN(const auto file, found == built_in.end()
                                    ? config::document::load(name_or_file)
                                    : config::document::parse(name_or_file, found->second));
    return replicator::read_flows_only(*file);
}

result<replicator::replicator_settings> tour_topology() {
    TRY_ASSIGN(const auto file,
               config::document::parse("tour", "flows: [{from: east, to: west, naming: same}]"));
    return replicator::read_flows_only(*file);
}

}  // namespace ferry::cli
