#include "base/config/yaml_tree.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <sstream>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "base/text/encoding.hpp"

namespace ferry::config {
namespace {

// Adds the entries of `<<: *anchor`, except those that the map sets itself.
void expand_merge_keys(yaml_value& map) {
    const auto is_merge = [](const yaml_value& entry) {
        return entry.key == "<<" && entry.kind == yaml_kind::map;
    };
    std::set<std::string> keys;
    std::vector<yaml_value> inherited;
    for (const yaml_value& entry : map.children) {
        keys.insert(entry.key);
        if (is_merge(entry)) {
            inherited.insert(inherited.end(), entry.children.begin(), entry.children.end());
        }
    }
    std::erase_if(map.children, is_merge);
    std::erase_if(inherited, [&](const yaml_value& entry) { return keys.contains(entry.key); });
    map.children.insert(map.children.end(), inherited.begin(), inherited.end());
}

// yaml-cpp's own tree cannot be bounded while it is built, so this takes the parser's events. The parser
// can only be stopped by an exception.
class tree_builder final : public YAML::EventHandler {
public:
    explicit tree_builder(bool takes_many) : takes_many_{takes_many} {}

    std::vector<yaml_value> take() { return std::move(documents_); }

    void OnDocumentStart(const YAML::Mark& /*at*/) override {}
    void OnDocumentEnd() override {}

    void OnNull(const YAML::Mark& at, YAML::anchor_t anchor) override {
        add({.line = at.line + 1}, anchor, at);
    }

    void OnScalar(const YAML::Mark& at, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& text) override {
        refuse_custom(tag, at);
        add({.kind = yaml_kind::scalar, .line = at.line + 1, .text = text}, anchor, at);
    }

    void OnAlias(const YAML::Mark& at, YAML::anchor_t anchor) override {
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end()) {
            throw YAML::ParserException{at, "an alias stands inside the value that it names"};
        }
        charge(found->second, open_.size(), at);
        add(found->second, YAML::NullAnchor, at);
    }

    void OnSequenceStart(const YAML::Mark& at, const std::string& tag, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override {
        open(yaml_kind::list, at, tag, anchor);
    }

    void OnMapStart(const YAML::Mark& at, const std::string& tag, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override {
        open(yaml_kind::map, at, tag, anchor);
    }

    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    struct open_value {
        yaml_value value;
        YAML::anchor_t anchor;
        YAML::Mark at;
        std::optional<yaml_value> key;  // Of a map entry that awaits its value.
    };

    static void refuse_custom(const std::string& tag, const YAML::Mark& at) {
        if (tag.size() > 1 && tag.starts_with('!')) {
            throw YAML::ParserException{at, "a value that starts with ! needs quotes"};
        }
    }

    void charge(const yaml_value& value, std::size_t depth, const YAML::Mark& at) {
        if (depth > nesting_max) {
            throw YAML::ParserException{at, fmt::format("nested more than {} deep", nesting_max)};
        }
        bytes_ += value.key.size() + value.text.size();
        if (++values_ > values_max || bytes_ > expanded_bytes_max) {
            throw YAML::ParserException{at, fmt::format("more than {} values or {} bytes, aliases included",
                                                        values_max, expanded_bytes_max)};
        }
        for (const yaml_value& child : value.children) {
            charge(child, depth + 1, at);
        }
    }

    void open(yaml_kind kind, const YAML::Mark& at, const std::string& tag, YAML::anchor_t anchor) {
        refuse_custom(tag, at);
        open_.push_back({{.kind = kind, .line = at.line + 1}, anchor, at});
        charge(open_.back().value, open_.size(), at);
    }

    void close() {
        open_value done = std::move(open_.back());
        open_.pop_back();
        if (done.value.kind == yaml_kind::map) {
            expand_merge_keys(done.value);
        }
        add(std::move(done.value), done.anchor, done.at);
    }

    void add(yaml_value value, YAML::anchor_t anchor, const YAML::Mark& at) {
        if (anchor != YAML::NullAnchor || value.children.empty()) {
            charge(value, open_.size(), at);
        }
        if (anchor != YAML::NullAnchor) {
            anchors_[anchor] = value;
        }
        if (!open_.empty()) {
            add_to(open_.back(), std::move(value), at);
        } else if (value.kind != yaml_kind::null) {
            if (!takes_many_ && !documents_.empty()) {
                throw YAML::ParserException{at, "a second document starts here, and only one is read"};
            }
            documents_.push_back(std::move(value));
        }
    }

    static void add_to(open_value& parent, yaml_value value, const YAML::Mark& at) {
        if (parent.value.kind == yaml_kind::map && !parent.key) {
            if (value.kind != yaml_kind::scalar) {
                throw YAML::ParserException{at, "a key must be plain text"};
            }
            parent.key = std::move(value);
            return;
        }
        if (parent.key) {
            value.key = std::move(parent.key->text);
            value.line = parent.key->line;
            parent.key.reset();
        }
        parent.value.children.push_back(std::move(value));
    }

    std::vector<open_value> open_;
    std::map<YAML::anchor_t, yaml_value> anchors_;
    bool takes_many_;
    std::vector<yaml_value> documents_;
    std::size_t values_ = 0;
    std::size_t bytes_ = 0;
};

// YAML counts a lone carriage return as a line break, but yaml-cpp does not.
std::string with_line_feeds(std::string_view text) {
    std::string mended{text};
    if (!text.contains('\n')) {
        std::ranges::replace(mended, '\r', '\n');
    }
    return mended;
}

// The parser stumbles over these some lines later, and nobody can see them.
std::string invisible_cause(std::string_view text) {
    int number = 0;
    for (const auto each : std::views::split(text, '\n')) {
        const std::string_view line{each.begin(), each.end()};
        const std::size_t start = line.find_first_not_of(" \t\r");
        ++number;
        if (start == std::string_view::npos || line[start] == '#') {
            continue;
        }
        if (line.substr(0, start).contains('\t')) {
            return fmt::format(". Line {} is indented with a tab; use spaces", number);
        }
        if (line.contains("\u00a0")) {
            return fmt::format(". Line {} has a no-break space; use a plain one", number);
        }
    }
    return "";
}

result<std::vector<yaml_value>> parse_documents(std::string_view bytes, bool takes_many) {
    const std::string text = decoded_if_marked(bytes).value_or(std::string{bytes});
    std::istringstream input{with_line_feeds(text)};
    tree_builder builder{takes_many};
    try {
        YAML::Parser parser{input};
        // On some stray characters the parser yields empty documents for ever; values_max ends that.
        while (parser.HandleNextDocument(builder)) {
        }
    } catch (const YAML::Exception& problem) {
        return fail(error_kind::invalid, "{}: cannot be read as YAML: {}{}",
                    std::max(problem.mark.line + 1, 1), problem.msg, invisible_cause(text));
    }
    return builder.take();
}

}  // namespace

result<yaml_value> parse_yaml(std::string_view text) {
    TRY_ASSIGN(std::vector<yaml_value> documents, parse_documents(text, false));
    return documents.empty() ? yaml_value{} : std::move(documents.front());
}

result<std::vector<yaml_value>> parse_yaml_documents(std::string_view text) {
    return parse_documents(text, true);
}

}  // namespace ferry::config
