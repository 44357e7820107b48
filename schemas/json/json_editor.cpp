#include "schemas/json/json_editor.hpp"

#include <simdjson.h>

#include "base/bytes.hpp"
#include "schemas/json_text.hpp"

namespace ferry::schemas {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr std::string_view json_blanks = " \t\r\n";
// One huge record must not pin its memory for ever.
constexpr std::size_t json_room_kept_max = 2 * mib;

std::unexpected<error> not_json() {
    return fail(error_kind::malformed, "it is not a valid JSON object or list");
}

std::string_view without_blanks_behind(std::string_view text) {
    return text.substr(0, text.find_last_not_of(json_blanks) + 1);
}

std::string json_string(std::string_view text) {
    const auto is_plain = [](char each) { return each >= ' ' && each <= '~' && each != '"' && each != '\\'; };
    return std::ranges::all_of(text, is_plain) ? '"' + std::string{text} + '"' : text_of(json(text));
}

// Splices changes into the text while simdjson goes through it.
class json_editor {
public:
    json_editor(const field_rule& rule, std::string_view text, std::string& into)
        : rule_{rule}, text_{text}, into_{into} {}

    result<std::size_t> run(ondemand::document& document) {
        ondemand::value root;
        if (document.get_value().get(root) != simdjson::SUCCESS) {
            return not_json();
        }
        TRY(visit(root, rule_.paths, 0));
        // A second document behind the first would pass unread.
        if (document.current_location().error() != simdjson::OUT_OF_BOUNDS) {
            return not_json();
        }
        into_ += text_.substr(copied_);
        return hits_;
    }

private:
    [[nodiscard]] std::size_t place_of(const char* inside) const { return inside - text_.data(); }

    [[nodiscard]] std::size_t start_of(std::string_view part) const {
        return place_of(std::to_address(part.begin()));
    }

    void splice(std::size_t from, std::size_t to, std::string_view replacement) {
        into_.append(text_.substr(copied_, from - copied_)).append(replacement);
        copied_ = to;
        ++hits_;
    }

    void replace(std::string_view old, std::string_view replacement) {
        splice(start_of(old), start_of(old) + old.size(), replacement);
    }

    // Its whole text. A list or an object is used up by this.
    static result<std::string_view> extent_of(ondemand::value& value, ondemand::json_type type) {
        std::string_view text = value.raw_json_token();
        const auto take_all = [&](auto opened) {
            return opened.error() == simdjson::SUCCESS &&
                   opened.value_unsafe().raw_json().get(text) == simdjson::SUCCESS;
        };
        if ((type == ondemand::json_type::object && !take_all(value.get_object())) ||
            (type == ondemand::json_type::array && !take_all(value.get_array()))) {
            return not_json();
        }
        return without_blanks_behind(text);
    }

    result<> visit(ondemand::value& value, const path_tree& at, int depth) {
        ondemand::json_type type{};
        if (depth > nesting_max) {
            return field_rule::too_deep();
        }
        if (value.type().get(type) != simdjson::SUCCESS) {
            return not_json();
        }
        const bool acts = rule_.acts_at(at);
        if (type == ondemand::json_type::array && !(acts && rule_.action == field_action::mask)) {
            return visit_items(value, at, depth + 1);
        }
        if (acts) {
            return act_on(value, type, at);
        }
        if (type == ondemand::json_type::object) {
            return visit_members(value, at, depth + 1);
        }
        return type == ondemand::json_type::string ? rule_.check_text_at(at) : result<>{};
    }

    result<> visit_items(ondemand::value& list, const path_tree& at, int depth) {
        for (auto each : list.get_array()) {
            ondemand::value item;
            if (each.get(item) != simdjson::SUCCESS) {
                return not_json();
            }
            TRY(visit(item, at, depth));
        }
        return {};
    }

    result<> visit_members(ondemand::value& object, const path_tree& at, int depth) {
        bool has_kept_one = false;
        std::map<std::string_view, const path_tree*> names;
        for (auto each : object.get_object()) {
            ondemand::field field;
            std::string_view name;
            if (std::move(each).get(field) != simdjson::SUCCESS) {
                return not_json();
            }
            const std::size_t start = place_of(field.key().raw()) - 1;
            if (field.unescaped_key().get(name) != simdjson::SUCCESS) {
                return not_json();
            }
            const path_tree* next = at.step(name);
            if (rule_.drops(next)) {
                TRY(drop(start, field.value(), has_kept_one));
                continue;
            }
            has_kept_one = true;
            if (rule_.action == field_action::rename) {
                TRY(rename(start, field.value(), name, next, names));
            }
            if (next != nullptr) {
                TRY(visit(field.value(), *next, depth));
            }
        }
        return {};
    }

    // With the comma before it, or else the one behind it.
    result<> drop(std::size_t start, ondemand::value& value, bool has_kept_one) {
        ondemand::json_type type{};
        if (value.type().get(type) != simdjson::SUCCESS) {
            return not_json();
        }
        TRY_ASSIGN(const std::string_view old, extent_of(value, type));
        const std::size_t end = start_of(old) + old.size();
        const std::size_t following = text_.find_first_not_of(json_blanks, end);
        if (has_kept_one) {
            splice(text_.rfind(',', start), end, "");
        } else {
            splice(start, following < text_.size() && text_[following] == ',' ? following + 1 : end, "");
        }
        return {};
    }

    result<> rename(std::size_t start, ondemand::value& value, std::string_view name, const path_tree* next,
                    std::map<std::string_view, const path_tree*>& names) {
        const auto [first, is_new] = names.try_emplace(rule_.renames(next) ? next->new_name : name, next);
        if (!is_new && (rule_.renames(next) || rule_.renames(first->second))) {
            return field_rule::name_is_taken(rule_.renames(next) ? *next : *first->second);
        }
        if (rule_.renames(next)) {
            splice(start, text_.rfind('"', start_of(value.raw_json_token()) - 1) + 1,
                   json_string(next->new_name));
        }
        return {};
    }

    result<> act_on(ondemand::value& value, ondemand::json_type type, const path_tree& at) {
        using enum ondemand::json_type;
        TRY_ASSIGN(const std::string_view old, extent_of(value, type));
        std::string_view plain = old;
        if ((type == string && value.get_string().get(plain) != simdjson::SUCCESS) ||
            (type == null && old != "null")) {
            return not_json();
        }
        if (type == null) {
            return {};
        }
        const bool is_whole =
            type == number && old.find_first_not_of("-0123456789") == std::string_view::npos;
        if (rule_.action == field_action::match) {
            hits_ += type != object && rule_.accepts(plain) ? 1 : 0;
        } else if (type == string) {
            replace(old, json_string(rule_.text_for(plain)));
        } else if (is_whole || (type == number && rule_.action == field_action::mask)) {
            replace(old, std::to_string(rule_.number_for(old, field_rule::long_bits)));
        } else if (rule_.action == field_action::hash) {
            return field_rule::cannot_hash(at);
        } else {
            replace(old, type == boolean ? "false" : type == object ? "{}" : "[]");
        }
        return {};
    }

    const field_rule& rule_;
    std::string_view text_;
    std::string& into_;
    std::size_t copied_ = 0;
    std::size_t hits_ = 0;
};

struct json_room {
    ondemand::parser parser;
    std::string padded;  // The parser reads a little past the text's end.
};

}  // namespace

result<std::size_t> edit_json(const field_rule& rule, std::string_view text, std::string& into) {
    thread_local std::optional<json_room> kept;
    json_room& room = kept ? *kept : kept.emplace();
    room.padded.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
    result<std::size_t> hits = 0;
    if (ondemand::document document;
        room.parser.iterate(room.padded.data(), text.size(), room.padded.size()).get(document) ==
        simdjson::SUCCESS) {
        hits = json_editor{rule, {room.padded.data(), text.size()}, into}.run(document);
    } else {
        hits = not_json();
    }
    if (text.size() > json_room_kept_max) {
        kept.reset();
    }
    return hits;
}

}  // namespace ferry::schemas
