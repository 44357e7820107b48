#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/error.hpp"

namespace ferry::schemas {

// How deep an editor follows a record, and a comparison a schema.
inline constexpr int nesting_max = 100;

// A set of paths such as `card.number`, as a tree that an editor follows while it reads a record. Lists are
// passed through without a step, `*` stands for any one name, and a backslash quotes the next character.
struct path_tree {
    static constexpr std::size_t steps_max = 32;
    static constexpr std::size_t nodes_max = 10'000;

    // Each path with its field's new name, if it gets one.
    static result<path_tree> of(const std::map<std::string, std::string>& paths);

    // Null if no path goes on with that name.
    [[nodiscard]] const path_tree* step(std::string_view field) const {
        for (const path_tree& each : named) {
            if (each.name == field) {
                return &each;
            }
        }
        return any.get();
    }

    std::string name;
    std::string path;  // One of those that lead here, for messages.
    std::string new_name;
    bool is_end = false;
    // A path without `*` goes on from here, so text in this place may well hide its field.
    bool expects_fields = false;
    std::vector<path_tree> named;
    std::shared_ptr<const path_tree> any;
};

enum class field_action : std::uint8_t { match, mask, hash, drop, rename };

// What to do with the fields at some paths, in any format. No error quotes a record.
struct field_rule {
    [[nodiscard]] bool conceals() const {
        return action != field_action::match && action != field_action::rename;
    }
    // Whether an editor acts on the whole value here, and looks no further into it.
    [[nodiscard]] bool acts_at(const path_tree& at) const {
        return at.is_end && action != field_action::rename;
    }
    [[nodiscard]] bool drops(const path_tree* at) const {
        return at != nullptr && at->is_end && action == field_action::drop;
    }
    [[nodiscard]] bool renames(const path_tree* at) const {
        return at != nullptr && at->is_end && action == field_action::rename;
    }

    // For text or bytes where no path ends.
    [[nodiscard]] result<> check_text_at(const path_tree& at) const;
    [[nodiscard]] static std::unexpected<error> cannot_hash(const path_tree& at);
    [[nodiscard]] static std::unexpected<error> name_is_taken(const path_tree& at);
    [[nodiscard]] static std::unexpected<error> too_deep();

    // What takes a value's place when it is masked or hashed.
    [[nodiscard]] std::string text_for(std::string_view value) const;
    // `digits` is the value in decimal. A hash has that many bits at most.
    [[nodiscard]] std::int64_t number_for(std::string_view digits, int bits) const;

    // So that a whole number gets the same hash in every format, and JavaScript can hold it.
    static constexpr int long_bits = 53;
    static constexpr int int_bits = 31;

    field_action action = field_action::mask;
    path_tree paths;
    std::string with;  // The mask.
    std::string hash_key;
    std::function<bool(std::string_view)> accepts;  // For `match`: a value, as text.
};

}  // namespace ferry::schemas
