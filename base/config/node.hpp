#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/config/secret.hpp"
#include "base/error.hpp"
#include "base/io/address.hpp"
#include "base/time.hpp"

namespace ferry::config {

class document;
struct yaml_value;

// The paths by which messages name a value: flows[0].topics.
std::string key_path(std::string_view parent, std::string_view key);
std::string item_path(std::string_view parent, std::size_t index);

// A place in a document, which must outlive it. The file may say nothing there: then a read leaves its
// target alone, so that defaults stay. Every read tells whether it set its target.
class node {
public:
    // Asking for a key is what makes it valid, so ask for all of them, whatever the others hold.
    node operator[](std::string_view key) const;
    // A single value counts as a list of one.
    [[nodiscard]] std::vector<node> items() const;
    // For a map whose keys the user chooses.
    [[nodiscard]] std::vector<node> entries() const;

    [[nodiscard]] bool present() const { return value_ != nullptr; }
    [[nodiscard]] bool is_map() const;
    [[nodiscard]] const std::string& key() const;
    // "ferry.yaml:12: flows[0].topics"
    [[nodiscard]] std::string place() const;

    // Notes a mistake if the key is missing, or is an empty list. `hint` says what it is for.
    [[nodiscard]] node required(std::string_view hint = {}) const;
    // For a part that this process will not use: variables and files named in it need not exist.
    [[nodiscard]] node unused() const;
    // For a map whose keys depend on a value that is wrong: they are no further mistakes.
    void accept_any_key() const;
    // Notes a mistake here.
    void reject(std::string_view message) const;

    bool read(std::string& into) const;
    bool read(secret& into) const;
    bool read(bool& into) const;
    bool read(address& into) const;
    bool read(wall_time& into) const;
    bool read(duration& into, duration lowest, duration highest) const;
    // A file that must be readable. A relative path starts at the document's folder.
    bool read_path(std::string& into) const;

    template <std::integral T>
    bool read(T& into, std::int64_t lowest, std::int64_t highest) const {
        return store(integer(lowest, highest), into);
    }

    template <std::integral T>
    bool read_size(T& into, std::uint64_t lowest, std::uint64_t highest) const {
        return store(size(lowest, highest), into);
    }

    template <class T>
    bool read_choice(T& into, std::initializer_list<std::pair<std::string_view, T>> choices) const {
        std::vector<std::string> names;
        for (const auto& each : choices) {
            names.emplace_back(each.first);
        }
        const std::optional<std::size_t> index = choice(names);
        return index && store(std::optional{std::data(choices)[*index].second}, into);
    }

    // Replaces the whole list.
    template <class T>
    bool read(std::vector<T>& into) const {
        std::vector<T> values;
        for (const node& item : items()) {
            if (T value; item.read(value)) {
                values.push_back(std::move(value));
            }
        }
        return present() && store(std::optional{std::move(values)}, into);
    }

private:
    friend class document;

    node(document& owner, const yaml_value* value, std::string path, int line)
        : owner_{&owner}, value_{value}, path_{std::move(path)}, line_{line} {}

    template <class From, class To>
    static bool store(std::optional<From> value, To& into) {
        if (!value) {
            return false;
        }
        into = static_cast<To>(*std::move(value));
        return true;
    }

    template <class T>
    std::optional<T> parsed(result<T> (*parse)(std::string_view)) const;
    template <class T, class Show>
    std::optional<T> within(std::optional<T> value, T lowest, T highest, Show show) const;

    [[nodiscard]] node child(const yaml_value* value, std::string path) const;
    [[nodiscard]] bool expect_map() const;
    [[nodiscard]] std::optional<std::string> text() const;
    [[nodiscard]] std::optional<std::int64_t> integer(std::int64_t lowest, std::int64_t highest) const;
    [[nodiscard]] std::optional<std::uint64_t> size(std::uint64_t lowest, std::uint64_t highest) const;
    [[nodiscard]] std::optional<std::size_t> choice(const std::vector<std::string>& names) const;

    document* owner_;
    const yaml_value* value_;
    std::string path_;
    int line_;                    // Of the nearest thing that the file does say.
    bool parent_is_map_ = false;  // If not, that is the mistake, and not each key that is missing.
    bool unused_ = false;
};

}  // namespace ferry::config
