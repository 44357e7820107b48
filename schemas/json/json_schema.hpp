#pragma once

#include "schemas/schema.hpp"

namespace ferry::schemas {

class json_schema final : public schema {
public:
    static result<shared_schema> parse(const std::string& text, std::span<const dependency> dependencies);

    [[nodiscard]] format kind() const override { return format::json; }
    [[nodiscard]] std::string identity() const override;
    [[nodiscard]] std::string text(bool /*serialized*/) const override { return text_; }
    [[nodiscard]] result<std::size_t> edit(const field_rule& rule, std::string_view payload,
                                           std::string& into) const override;
    [[nodiscard]] result<std::optional<std::string>> reshaped(const field_rule& rule) const override;
    [[nodiscard]] result<std::string> as_json(std::string_view payload) const override;

    // A schema inside one of the documents.
    struct part {
        const json* value = nullptr;
        std::string document;  // The name of a dependency, or empty.
    };

    // Where a `$ref` leads. Nothing is ever fetched.
    [[nodiscard]] result<part> follow(const part& from) const;
    [[nodiscard]] part root() const { return {&documents_.at("")}; }

private:
    [[nodiscard]] result<> check_reads_its_kind(const schema& writer) const override;

    std::string text_;
    std::map<std::string, json> documents_;
};

}  // namespace ferry::schemas
