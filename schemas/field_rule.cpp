#include "schemas/field_rule.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "base/bytes.hpp"
#include "base/text/quantities.hpp"
#include "kafka/security/scram_hash.hpp"

namespace ferry::schemas {
namespace {

struct parsed_path {
    std::string text;
    std::string new_name;
    std::vector<std::optional<std::string>> steps;  // Absent for `*`.
};

result<parsed_path> parse_path(const std::string& text, const std::string& new_name) {
    parsed_path path{text, new_name};
    std::string name;
    bool has_quoted = false;
    for (std::size_t at = 0; at <= text.size(); ++at) {
        if (at < text.size() && text[at] != '.') {
            const bool quotes = text[at] == '\\' && at + 1 < text.size();
            if (text[at] == '[' || (text[at] == '$' && text.substr(0, 2) == "$." && at == 0)) {
                return fail(error_kind::invalid,
                            "\"{}\": a path is names with dots between them, and goes through lists by "
                            "itself. For a {} in a name, put a backslash before it",
                            text, text[at]);
            }
            has_quoted = has_quoted || quotes;
            name += text[quotes ? ++at : at];
            continue;
        }
        if (name.empty() || path.steps.size() >= path_tree::steps_max) {
            return fail(error_kind::invalid, "\"{}\": a path has 1 to {} names, like card.number", text,
                        path_tree::steps_max);
        }
        path.steps.push_back(name == "*" && !has_quoted ? std::nullopt : std::optional{name});
        name.clear();
        has_quoted = false;
    }
    return path;
}

// A named branch also has what `*` leads to, so that an editor follows only one.
result<path_tree> grow_tree(const std::vector<const parsed_path*>& paths, std::size_t depth,
                            std::size_t& nodes) {
    if (++nodes > path_tree::nodes_max) {
        return fail(error_kind::invalid, "these paths branch too often; split them over several transforms");
    }
    path_tree tree;
    std::set<std::optional<std::string>> branches;
    for (const parsed_path* path : paths) {
        tree.path = tree.is_end ? tree.path : path->text;
        if (path->steps.size() == depth) {
            tree.is_end = true;
            tree.new_name = path->new_name;
            continue;
        }
        const auto so_far = std::span{path->steps}.first(depth);
        tree.expects_fields = tree.expects_fields ||
                              std::ranges::all_of(so_far, [](const auto& step) { return step.has_value(); });
        branches.insert(path->steps[depth]);
    }
    for (const std::optional<std::string>& name : branches) {
        std::vector<const parsed_path*> onward = paths;
        std::erase_if(onward, [&](const parsed_path* path) {
            return path->steps.size() == depth || (path->steps[depth] && path->steps[depth] != name);
        });
        TRY_ASSIGN(path_tree branch, grow_tree(onward, depth + 1, nodes));
        if (name) {
            branch.name = *name;
            tree.named.push_back(std::move(branch));
        } else {
            tree.any = std::make_shared<path_tree>(std::move(branch));
        }
    }
    return tree;
}

}  // namespace

result<path_tree> path_tree::of(const std::map<std::string, std::string>& paths) {
    std::vector<parsed_path> parsed;
    parsed.reserve(paths.size());
    std::vector<const parsed_path*> all;
    for (const auto& [text, renamed] : paths) {
        TRY_ASSIGN(parsed_path each, parse_path(text, renamed));
        all.push_back(&parsed.emplace_back(std::move(each)));
    }
    std::size_t nodes = 0;
    return grow_tree(all, 0, nodes);
}

result<> field_rule::check_text_at(const path_tree& at) const {
    if (conceals() && at.expects_fields) {
        return fail(error_kind::malformed, "it has text where the path {} expects fields", at.path);
    }
    return {};
}

std::unexpected<error> field_rule::cannot_hash(const path_tree& at) {
    return fail(error_kind::malformed, "{} is neither text, bytes nor a whole number, so it cannot be hashed",
                at.path);
}

std::unexpected<error> field_rule::name_is_taken(const path_tree& at) {
    return fail(error_kind::malformed, "{} cannot be renamed, since {} is there already", at.path,
                at.new_name);
}

std::unexpected<error> field_rule::too_deep() {
    return fail(error_kind::too_large, "it is nested more than {} deep", nesting_max);
}

std::string field_rule::text_for(std::string_view value) const {
    if (action == field_action::mask) {
        return with;
    }
    const std::string digest = kafka::scram_hash::sha256().hmac(hash_key, value);
    return fmt::format("{:02x}", fmt::join(as_bytes(digest), ""));
}

std::int64_t field_rule::number_for(std::string_view digits, int bits) const {
    if (action == field_action::mask) {
        const std::int64_t given = parse_integer(with).value_or(0);
        return bits > int_bits || std::in_range<std::int32_t>(given) ? given : 0;
    }
    const std::string digest = kafka::scram_hash::sha256().hmac(hash_key, digits);
    return static_cast<std::int64_t>(load_big_endian<std::uint64_t>(as_bytes(digest).data()) >> (64 - bits));
}

}  // namespace ferry::schemas
