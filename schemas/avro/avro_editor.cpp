#include <array>

#include <fmt/format.h>

#include "kafka/records/record_fields.hpp"
#include "schemas/avro/avro_schema.hpp"

namespace ferry::schemas {
namespace {

// Values such as null take no bytes, so a few bytes can claim billions of them.
constexpr std::size_t avro_values_per_byte_max = 16;
constexpr std::size_t avro_values_always_taken = 10'000;

std::string avro_number(std::int64_t value) {
    std::array<std::uint8_t, kafka::zigzag_bytes_max> bytes{};
    return std::string{as_text({bytes.data(), kafka::put_zigzag(bytes.data(), value)})};
}

std::string avro_text(std::string_view text) {
    return avro_number(std::ssize(text)).append(text);
}

// Copies a datum in Avro's binary encoding, and changes it on the way. The library's own reader would
// allocate whatever a record claims, and recurse without a limit.
class avro_editor {
public:
    avro_editor(const field_rule& rule, std::string_view payload, std::string& into)
        : rule_{rule},
          input_{as_bytes(payload)},
          into_{into},
          values_left_{avro_values_always_taken + avro_values_per_byte_max * payload.size()} {}

    result<std::size_t> run(const avro_type& root) {
        TRY(copy(root, &rule_.paths, 0));
        if (!input_.ok() || !input_.at_end()) {
            return misfit();
        }
        return hits_;
    }

private:
    static std::unexpected<error> misfit() {
        return fail(error_kind::malformed, "it does not fit its Avro schema");
    }

    // `at` is null off the paths. Below a path's end it stays there.
    result<> copy(const avro_type& type, const path_tree* at, int depth) {
        if (depth > nesting_max) {
            return field_rule::too_deep();
        }
        if (!input_.ok()) {
            return misfit();
        }
        if (values_left_-- == 0) {
            return fail(error_kind::too_large, "it claims more than {} values for each of its bytes",
                        avro_values_per_byte_max);
        }
        const bool acts = at != nullptr && rule_.acts_at(*at);
        switch (type.kind) {
            case avro_kind::choice: return copy_branch(type, at, depth + 1);
            case avro_kind::record:
                return acts ? replace_record(type, *at, depth + 1) : copy_fields(type, at, depth + 1);
            case avro_kind::array:
            case avro_kind::map:
                return acts ? replace_items(type, *at, depth + 1) : copy_items(type, at, depth + 1);
            default: return acts ? replace_scalar(type, *at) : copy_scalar(type, at);
        }
    }

    result<> pass_over(const avro_type& type, int depth) {
        const std::size_t before = into_.size();
        TRY(copy(type, nullptr, depth));
        into_.resize(before);
        return {};
    }

    result<> copy_branch(const avro_type& type, const path_tree* at, int depth) {
        const std::int64_t index = input_.varint();
        if (index < 0 || index >= std::ssize(type.inner)) {
            return misfit();
        }
        into_ += avro_number(index);
        return copy(*type.inner[index], at, depth);
    }

    result<> copy_fields(const avro_type& type, const path_tree* at, int depth) {
        for (const avro_field& field : type.fields) {
            const path_tree* next = at == nullptr ? nullptr : at->step(field.name);
            hits_ += rule_.drops(next) || rule_.renames(next) ? 1 : 0;
            TRY(rule_.drops(next) ? pass_over(*field.type, depth) : copy(*field.type, next, depth));
        }
        return {};
    }

    // They come in blocks, each with its count, and go out as one.
    result<> copy_items(const avro_type& type, const path_tree* at, int depth) {
        const std::size_t start = into_.size();
        std::int64_t kept = 0;
        std::map<std::string_view, const path_tree*> names;
        while (const std::int64_t count = input_.varint()) {
            if (count < 0) {
                input_.varint();  // The block's bytes.
            }
            for (std::int64_t left = count; left != 0; left += left < 0 ? 1 : -1) {
                const path_tree* next = at;
                if (type.kind == avro_kind::map) {
                    TRY_ASSIGN(next, copy_key(at, names));
                }
                kept += rule_.drops(next) ? 0 : 1;
                TRY(rule_.drops(next) ? pass_over(*type.inner.front(), depth)
                                      : copy(*type.inner.front(), next, depth));
            }
        }
        into_.insert(start, kept > 0 ? avro_number(kept) : "");
        into_ += avro_number(0);
        return {};
    }

    // Gives the way on for its value.
    result<const path_tree*> copy_key(const path_tree* at,
                                      std::map<std::string_view, const path_tree*>& names) {
        std::string_view key = as_text(input_.take(input_.varint()));
        const path_tree* next = at == nullptr ? nullptr : at->step(key);
        key = rule_.renames(next) ? next->new_name : key;
        if (at != nullptr && rule_.action == field_action::rename) {
            const auto [first, is_new] = names.try_emplace(key, next);
            if (!is_new && (rule_.renames(next) || rule_.renames(first->second))) {
                return field_rule::name_is_taken(rule_.renames(next) ? *next : *first->second);
            }
        }
        hits_ += rule_.drops(next) || rule_.renames(next) ? 1 : 0;
        into_ += rule_.drops(next) ? "" : avro_text(key);
        return next;
    }

    struct scalar {
        std::string_view encoded;
        std::string_view bytes;
        std::int64_t number = 0;
    };

    scalar take_scalar(const avro_type& type) {
        const std::string_view rest = as_text(input_.rest());
        scalar found;
        switch (type.kind) {
            case avro_kind::string:
            case avro_kind::bytes: found.bytes = as_text(input_.take(input_.varint())); break;
            case avro_kind::fixed: found.bytes = as_text(input_.take(type.size)); break;
            case avro_kind::float32: found.number = std::byteswap(input_.big_endian<std::int32_t>()); break;
            case avro_kind::float64: found.number = std::byteswap(input_.big_endian<std::int64_t>()); break;
            case avro_kind::boolean: found.number = input_.big_endian<std::uint8_t>(); break;
            case avro_kind::null: break;
            default: found.number = input_.varint();
        }
        if (type.kind == avro_kind::enumeration &&
            (found.number < 0 || found.number >= std::ssize(type.symbols))) {
            input_.give_up();
        }
        found.encoded = rest.substr(0, rest.size() - input_.rest().size());
        return found;
    }

    result<> copy_scalar(const avro_type& type, const path_tree* at) {
        into_ += take_scalar(type).encoded;
        const bool is_text = type.kind == avro_kind::string || type.kind == avro_kind::bytes;
        return at != nullptr && is_text ? rule_.check_text_at(*at) : result<>{};
    }

    result<> replace_record(const avro_type& type, const path_tree& at, int depth) {
        if (rule_.action == field_action::hash) {
            return field_rule::cannot_hash(at);
        }
        for (const avro_field& field : type.fields) {
            TRY(copy(*field.type, rule_.action == field_action::mask ? &at : nullptr, depth));
        }
        return {};
    }

    result<> replace_items(const avro_type& type, const path_tree& at, int depth) {
        if (rule_.action == field_action::mask) {
            ++hits_;
            TRY(pass_over(type, depth));
            into_ += avro_number(0);
            return {};
        }
        if (type.kind == avro_kind::map && rule_.action == field_action::hash) {
            return field_rule::cannot_hash(at);
        }
        return copy_items(type, type.kind == avro_kind::array ? &at : nullptr, depth);
    }

    static std::string shown(const avro_type& type, const scalar& value) {
        switch (type.kind) {
            case avro_kind::int32:
            case avro_kind::int64: return std::to_string(value.number);
            case avro_kind::float32:
                return fmt::to_string(std::bit_cast<float>(static_cast<std::int32_t>(value.number)));
            case avro_kind::float64: return fmt::to_string(std::bit_cast<double>(value.number));
            case avro_kind::boolean: return value.number == 0 ? "false" : "true";
            case avro_kind::enumeration: return type.symbols[value.number];
            default: return std::string{value.bytes};
        }
    }

    result<> replace_scalar(const avro_type& type, const path_tree& at) {
        using enum avro_kind;
        const scalar value = take_scalar(type);
        if (!input_.ok() || type.kind == null) {
            return {};
        }
        const std::string text = shown(type, value);
        if (rule_.action == field_action::match) {
            hits_ += rule_.accepts(text) ? 1 : 0;
            into_ += value.encoded;
            return {};
        }
        ++hits_;
        const std::string logical = text_at(type.attributes, "logicalType").value_or("");
        const bool is_hashable = type.kind <= int64 && (logical.empty() || logical == "uuid");
        if (rule_.action == field_action::hash && !is_hashable) {
            return field_rule::cannot_hash(at);
        }
        // A reader refuses a value that is not of its logical type.
        if (rule_.action == field_action::mask && (logical == "uuid" || logical == "decimal") &&
            type.kind <= bytes) {
            into_ +=
                avro_text(logical == "uuid" ? "00000000-0000-0000-0000-000000000000" : std::string(1, '\0'));
        } else if (type.kind == string || type.kind == bytes) {
            into_ += avro_text(logical == "uuid" ? as_uuid(rule_.text_for(text)) : rule_.text_for(text));
        } else if (type.kind == int32 || type.kind == int64) {
            into_ += avro_number(
                rule_.number_for(text, type.kind == int32 ? field_rule::int_bits : field_rule::long_bits));
        } else {
            into_.append(type.kind == enumeration ? 1 : value.encoded.size(), '\0');
        }
        return {};
    }

    static std::string as_uuid(std::string_view hex) {
        return fmt::format("{}-{}-{}-{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 4),
                           hex.substr(16, 4), hex.substr(20, 12));
    }

    const field_rule& rule_;
    kafka::field_cursor input_;
    std::string& into_;
    std::size_t values_left_;
    std::size_t hits_ = 0;
};

}  // namespace

result<std::size_t> avro_schema::edit(const field_rule& rule, std::string_view payload,
                                      std::string& into) const {
    // The serializers write a schema of plain bytes without a length.
    if (root_->kind == avro_kind::bytes) {
        TRY(rule.check_text_at(rule.paths));
        into += payload;
        return 0;
    }
    return avro_editor{rule, payload, into}.run(*root_);
}

}  // namespace ferry::schemas
