#pragma once

#include <deque>
#include <set>

#include "schemas/schema.hpp"

namespace ferry::schemas {

// In the order of the library's avro_type_t.
enum class avro_kind : std::uint8_t {
    string,
    bytes,
    int32,
    int64,
    float32,
    float64,
    boolean,
    null,
    record,
    enumeration,
    fixed,
    map,
    array,
    choice
};

struct avro_type;

struct avro_field {
    std::string name;
    const avro_type* type = nullptr;
    json attributes;  // All but those two, such as its default and its aliases.
};

// Apache Avro's C library parses schemas and resolves their names. It keeps no defaults, aliases or logical
// types, so its tree is joined with those here.
struct avro_type {
    [[nodiscard]] bool is_named() const { return kind >= avro_kind::record && kind <= avro_kind::fixed; }

    avro_kind kind = avro_kind::null;
    std::string name;               // The full one, or else the kind's.
    std::set<std::string> aliases;  // Full names too.
    std::vector<avro_field> fields;
    std::vector<std::string> symbols;
    std::int64_t size = 0;
    std::vector<const avro_type*> inner;  // A union's branches, an array's items or a map's values.
    json attributes;
};

// What becomes of fields: a new name, or none if they are dropped.
using avro_changes = std::map<const avro_field*, std::optional<std::string>>;

// One text with every type that it uses.
result<json> write_avro_type(const avro_type& root, const avro_changes& changes = {});

class avro_schema final : public schema {
public:
    static result<shared_schema> parse(const std::string& text, std::span<const dependency> dependencies);

    [[nodiscard]] format kind() const override { return format::avro; }
    [[nodiscard]] std::string identity() const override;
    [[nodiscard]] std::string text(bool /*serialized*/) const override { return text_; }
    [[nodiscard]] result<std::size_t> edit(const field_rule& rule, std::string_view payload,
                                           std::string& into) const override;
    [[nodiscard]] result<std::optional<std::string>> reshaped(const field_rule& rule) const override;
    [[nodiscard]] result<std::string> as_json(std::string_view payload) const override;

private:
    [[nodiscard]] result<> check_reads_its_kind(const schema& writer) const override;

    std::string text_;
    std::string identity_;
    std::deque<avro_type> types_;
    const avro_type* root_ = nullptr;
};

}  // namespace ferry::schemas
