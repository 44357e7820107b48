#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/config/node.hpp"
#include "base/config/references.hpp"
#include "base/config/yaml_tree.hpp"

namespace ferry::config {

// A configuration file. Reading never stops at a mistake: each is noted with its file, line and key, and
// finish() gives them all, with every key that nobody asked for.
//
//   TRY_ASSIGN(const auto file, config::document::load(path));
//   file->root()["listen"].required().read(settings.listen);
//   file->root()["log"]["segment"].read_size(settings.segment_bytes, 1 * mib, 2048 * mib);
//   TRY(file->finish());
class document {
public:
    static constexpr std::size_t mistakes_shown_max = 20;

    static result<std::unique_ptr<document>> load(const std::string& path,
                                                  surroundings around = process_surroundings());
    static result<std::unique_ptr<document>> parse(const std::string& path, std::string_view text,
                                                   surroundings around = process_surroundings());

    node root();
    // Fails with `invalid` and one mistake a line, in the file's order.
    result<> finish();

private:
    friend class node;

    struct asked_keys {
        std::string path;
        std::vector<std::string> keys;
    };

    document(std::string path, yaml_value root, surroundings around);

    [[nodiscard]] std::string place(int line, std::string_view key_path) const;
    void note_mistake(int line, std::string_view key_path, std::string_view message);
    void note_repeated_keys(const yaml_value& value, const std::string& path);
    void note_unknown_keys(const yaml_value& map, const asked_keys& asked);

    std::string path_;
    yaml_value root_;
    surroundings around_;
    std::map<const yaml_value*, asked_keys> asked_;
    std::set<std::pair<int, std::string>> mistakes_;
};

}  // namespace ferry::config
