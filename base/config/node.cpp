#include "base/config/node.hpp"

#include <algorithm>
#include <filesystem>

#include "base/config/document.hpp"
#include "base/invariant.hpp"
#include "base/text/nearest.hpp"
#include "base/text/quantities.hpp"
#include "base/text/words.hpp"

namespace ferry::config {
namespace {

constexpr std::string_view no_value = "has no value; give it one, or remove the line";

result<bool> parse_boolean(std::string_view text) {
    if (lower_case(text) == "true") {
        return true;
    }
    if (lower_case(text) == "false") {
        return false;
    }
    return fail(error_kind::invalid, "expected true or false");
}

}  // namespace

std::string key_path(std::string_view parent, std::string_view key) {
    return fmt::format("{}{}{}", parent, parent.empty() ? "" : ".", key);
}

std::string item_path(std::string_view parent, std::size_t index) {
    return fmt::format("{}[{}]", parent, index);
}

node node::child(const yaml_value* value, std::string path) const {
    node below{*owner_, value, std::move(path), value == nullptr ? line_ : value->line};
    below.parent_is_map_ = is_map();
    below.unused_ = unused_;
    return below;
}

bool node::is_map() const {
    return present() && value_->kind == yaml_kind::map;
}

bool node::expect_map() const {
    if (present() && !is_map()) {
        reject(value_->kind == yaml_kind::null ? no_value : "expected a map, written as `key: value`");
    }
    return is_map();
}

node node::operator[](std::string_view key) const {
    if (!expect_map()) {
        return child(nullptr, key_path(path_, key));
    }
    document::asked_keys& asked = owner_->asked_[value_];
    asked.path = path_;
    if (std::ranges::find(asked.keys, key) == asked.keys.end()) {
        asked.keys.emplace_back(key);
    }
    const auto found = std::ranges::find(value_->children, key, &yaml_value::key);
    return child(found == value_->children.end() ? nullptr : &*found, key_path(path_, key));
}

std::vector<node> node::items() const {
    if (!present()) {
        return {};
    }
    if (value_->kind != yaml_kind::list) {
        return {*this};
    }
    std::vector<node> all;
    all.reserve(value_->children.size());
    for (const yaml_value& item : value_->children) {
        all.push_back(child(&item, item_path(path_, all.size())));
    }
    return all;
}

std::vector<node> node::entries() const {
    std::vector<node> all;
    if (expect_map()) {
        for (const yaml_value& entry : value_->children) {
            all.push_back(child(&entry, key_path(path_, entry.key)));
        }
    }
    return all;
}

const std::string& node::key() const {
    INVARIANT(present(), "only an entry has a key");
    return value_->key;
}

std::string node::place() const {
    return owner_->place(line_, path_);
}

node node::required(std::string_view hint) const {
    const std::string_view advice = hint.empty() ? "it is required" : hint;
    if (!present() && parent_is_map_) {
        reject(fmt::format("missing; {}", advice));
    } else if (present() && value_->kind == yaml_kind::list && value_->children.empty()) {
        reject(fmt::format("empty; {}", advice));
    }
    return *this;
}

node node::unused() const {
    node same = *this;
    same.unused_ = true;
    return same;
}

void node::accept_any_key() const {
    if (is_map()) {
        for (const yaml_value& entry : value_->children) {
            (*this)[entry.key];
        }
    }
}

void node::reject(std::string_view message) const {
    owner_->note_mistake(line_, path_, message);
}

std::optional<std::string> node::text() const {
    if (!present()) {
        return std::nullopt;
    }
    if (value_->kind != yaml_kind::scalar) {
        reject(value_->kind == yaml_kind::null
                   ? no_value
                   : "expected a single value; put text that has brackets, braces or colons in quotes");
        return std::nullopt;
    }
    result<std::string> expanded = expand_references(value_->text, owner_->path_, owner_->around_);
    if (expanded) {
        return *std::move(expanded);
    }
    if (!unused_ || expanded.error().kind != error_kind::not_found) {
        reject(expanded.error().message);
    }
    return std::nullopt;
}

// Messages quote what the file says, never what a reference stood for.
template <class T>
std::optional<T> node::parsed(result<T> (*parse)(std::string_view)) const {
    const std::optional<std::string> written = text();
    if (!written) {
        return std::nullopt;
    }
    const result<T> value = parse(trimmed(*written));
    if (!value) {
        reject(fmt::format("{}, but found \"{}\"", value.error().message, value_->text));
        return std::nullopt;
    }
    return *value;
}

template <class T, class Show>
std::optional<T> node::within(std::optional<T> value, T lowest, T highest, Show show) const {
    if (value && (*value < lowest || *value > highest)) {
        reject(fmt::format("must be from {} to {}, but is {}", show(lowest), show(highest), value_->text));
        return std::nullopt;
    }
    return value;
}

std::optional<std::int64_t> node::integer(std::int64_t lowest, std::int64_t highest) const {
    return within(parsed(parse_integer), lowest, highest, std::identity{});
}

std::optional<std::uint64_t> node::size(std::uint64_t lowest, std::uint64_t highest) const {
    return within(parsed(parse_size), lowest, highest, size_text);
}

std::optional<std::size_t> node::choice(const std::vector<std::string>& names) const {
    const std::optional<std::string> written = text();
    if (!written) {
        return std::nullopt;
    }
    if (const auto found = std::ranges::find(names, lower_case(trimmed(*written)), lower_case);
        found != names.end()) {
        return found - names.begin();
    }
    reject(fmt::format("\"{}\" is not valid here; {}", value_->text, suggestion(*written, names)));
    return std::nullopt;
}

bool node::read(std::string& into) const {
    return store(text(), into);
}

bool node::read(secret& into) const {
    const std::optional<std::string> written = text();
    if (!written) {
        return false;
    }
    into = *written;
    if (const std::optional<std::string> path = sole_file_reference(value_->text, owner_->path_)) {
        std::error_code ignored;
        // A pipe cannot be read again.
        if (!written->empty() && std::filesystem::is_regular_file(*path, ignored)) {
            into = secret::in_file(*path);
        }
    }
    return true;
}

bool node::read(bool& into) const {
    return store(parsed(parse_boolean), into);
}

bool node::read(wall_time& into) const {
    return store(parsed(parse_time), into);
}

bool node::read(duration& into, duration lowest, duration highest) const {
    return store(within(parsed(parse_duration), lowest, highest, duration_text), into);
}

bool node::read(address& into) const {
    const std::optional<std::string> written = text();
    if (!written) {
        return false;
    }
    const result<address> value = address::parse(*written);
    if (!value) {
        reject(*written == value_->text ? value.error().message
                                        : fmt::format("\"{}\" does not give one HOST:PORT", value_->text));
        return false;
    }
    into = *value;
    return true;
}

bool node::read_path(std::string& into) const {
    const std::optional<std::string> written = text();
    if (!written) {
        return false;
    }
    into = path_beside(owner_->path_, *written);
    if (const result<std::string> content = owner_->around_.file(into); !content && !unused_) {
        // A key given in place of its path must not reach the log.
        reject(written->contains('\n') ? "expected the path of a file, not its contents"
                                       : content.error().message);
    }
    return true;
}

}  // namespace ferry::config
