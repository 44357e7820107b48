#pragma once

#include <map>
#include <string>

#include "base/async/condition.hpp"
#include "base/io/environment.hpp"
#include "cli/settings_options.hpp"
#include "replicator/service/flow_set.hpp"

namespace ferry::cli {

// Starts the configuration's flows, and follows the file as it changes. Only flows whose settings differ are
// stopped and started again. A file that does not load changes nothing.
class running_flows {
public:
    running_flows(environment& env, settings_options options, replicator::flow_set& flows,
                  std::string instance_name)
        : env_{env},
          options_{std::move(options)},
          flows_{flows},
          instance_name_{std::move(instance_name)},
          asked_{env.loop} {}

    // Runs for ever.
    task<> run(replicator::replicator_settings first);
    // Also picks up changes in the files that the configuration refers to.
    void ask_for_reload();

private:
    task<std::optional<std::string>> read_file();
    task<> reload();
    task<> apply(replicator::replicator_settings next);

    environment& env_;
    settings_options options_;
    replicator::flow_set& flows_;
    std::string instance_name_;
    std::optional<replicator::replicator_settings> applied_;
    bool reload_wanted_ = false;
    condition asked_;
};

}  // namespace ferry::cli
