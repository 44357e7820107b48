#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

namespace ferry::replicator::importing {

// One key of an imported file, and what became of it.
struct setting {
    std::string file;
    int line = 0;
    std::string key;  // As it is written.
    std::string value;
    std::string name;  // The key without an alias or a path in front.

    bool is_used = false;
    std::string idle_because;      // If it is known to MirrorMaker 2, and not used.
    bool is_always_known = false;  // Whatever its name.
    bool is_implied = false;       // It is in no file, and its references are ferry's already.

    [[nodiscard]] std::string place() const;
};

// By the names that one reader of them knows.
using setting_map = std::map<std::string, setting*>;

setting_map under(const setting_map& all, std::string_view prefix);
// Later layers win.
setting_map overlaid(std::initializer_list<setting_map> layers);
// Those that say how to reach a cluster and log in.
setting_map connection_keys(setting_map all);
// Gives the reason to those that have none yet.
void mark_idle(const setting_map& settings, const std::string& reason);

}  // namespace ferry::replicator::importing
