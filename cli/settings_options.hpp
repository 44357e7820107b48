#pragma once

#include <optional>
#include <string>

#include "cli/command.hpp"
#include "replicator/config/loader.hpp"

namespace ferry::cli {

// The options by which `run` and `check` get their settings: ferry's file, MirrorMaker 2's, or the short
// form.
struct settings_options {
    std::optional<std::string> file;
    std::optional<std::string> into;
    std::optional<int> mirror_maker_version;
    replicator::short_form flags;
    std::optional<std::string> control_listen;
    std::optional<std::string> http_listen;
    bool control_insecure = false;

    void add_to(CLI::App& options);
    [[nodiscard]] result<replicator::replicator_settings> load() const;
};

void add_mirror_maker_version(CLI::App& options, std::optional<int>& into);

}  // namespace ferry::cli
