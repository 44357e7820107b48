#include "base/config/document.hpp"

#include <algorithm>

#include "base/text/nearest.hpp"
#include "base/text/printable.hpp"

namespace ferry::config {

result<std::unique_ptr<document>> document::load(const std::string& path, surroundings around) {
    const result<std::string> text = around.file(path);
    if (!text) {
        return fail(error_kind::invalid, "{}", text.error().message);
    }
    return parse(path, *text, std::move(around));
}

result<std::unique_ptr<document>> document::parse(const std::string& path, std::string_view text,
                                                  surroundings around) {
    result<yaml_value> root = parse_yaml(text);
    if (!root) {
        return fail(error_kind::invalid, "{}:{}", path, printable(root.error().message));
    }
    return std::unique_ptr<document>{new document{path, *std::move(root), std::move(around)}};
}

document::document(std::string path, yaml_value root, surroundings around)
    : path_{std::move(path)}, root_{std::move(root)}, around_{std::move(around)} {
    note_repeated_keys(root_, "");
}

node document::root() {
    // An empty file lacks its required keys just as an empty map does.
    if (root_.kind == yaml_kind::null) {
        root_ = {.kind = yaml_kind::map};
    }
    return node{*this, &root_, "", root_.line};
}

result<> document::finish() {
    for (const auto& [map, asked] : asked_) {
        note_unknown_keys(*map, asked);
    }
    if (mistakes_.empty()) {
        return {};
    }
    std::string report;
    std::size_t shown = 0;
    for (const auto& [line, mistake] : mistakes_) {
        report += shown == 0 ? "" : "\n";
        if (shown++ == mistakes_shown_max) {
            report += fmt::format("and {} more", mistakes_.size() - mistakes_shown_max);
            break;
        }
        report += mistake;
    }
    return fail(error{error_kind::invalid, std::move(report)});
}

std::string document::place(int line, std::string_view key_path) const {
    return fmt::format("{}:{}{}{}", path_, line, key_path.empty() ? "" : ": ", key_path);
}

void document::note_mistake(int line, std::string_view key_path, std::string_view message) {
    mistakes_.emplace(line, printable(fmt::format("{}: {}", place(line, key_path), message)));
}

void document::note_repeated_keys(const yaml_value& value, const std::string& path) {
    std::map<std::string_view, int> first_lines;
    for (std::size_t i = 0; i < value.children.size(); ++i) {
        const yaml_value& child = value.children[i];
        if (value.kind == yaml_kind::list) {
            note_repeated_keys(child, item_path(path, i));
            continue;
        }
        if (const auto [first, fresh] = first_lines.emplace(child.key, child.line); !fresh) {
            note_mistake(child.line, key_path(path, child.key),
                         fmt::format("already set on line {}; keep one of the two", first->second));
        }
        note_repeated_keys(child, key_path(path, child.key));
    }
}

void document::note_unknown_keys(const yaml_value& map, const asked_keys& asked) {
    const auto takes = [](const asked_keys& where, const std::string& key) {
        return std::ranges::find(where.keys, key) != where.keys.end();
    };
    for (const yaml_value& entry : map.children) {
        if (takes(asked, entry.key)) {
            continue;
        }
        // In {password:secret} YAML sees one key, whose second half must stay out of the log.
        if (const std::size_t cut = entry.key.find_first_of(":= "); cut != std::string::npos) {
            note_mistake(entry.line, key_path(asked.path, entry.key.substr(0, cut)),
                         "put a colon and a space between the key and its value");
            continue;
        }
        // A key that is right elsewhere is most often indented wrongly.
        const auto home =
            std::ranges::find_if(asked_, [&](auto& any) { return takes(any.second, entry.key); });
        std::string advice = suggestion(entry.key, asked.keys);
        if (home != asked_.end()) {
            const std::string& path = home->second.path;
            advice = fmt::format("it belongs {}. Here, {}",
                                 path.empty() ? "at the top level" : fmt::format("under {}", path), advice);
        }
        note_mistake(entry.line, key_path(asked.path, entry.key), fmt::format("unknown key; {}", advice));
    }
}

}  // namespace ferry::config
