#pragma once

#include <memory>
#include <span>

#include "schemas/definition.hpp"
#include "schemas/field_rule.hpp"

namespace ferry::schemas {

// A parsed schema of any format, with all that it refers to. A payload is what follows the id in a record.
class schema {
public:
    static result<std::shared_ptr<const schema>> parse(format kind, const std::string& text,
                                                       std::span<const dependency> dependencies);

    virtual ~schema() = default;

    [[nodiscard]] virtual format kind() const = 0;
    // Equal for texts that differ only in their layout.
    [[nodiscard]] virtual std::string identity() const = 0;
    // As a registry gives it. Only Protobuf has a `serialized` form of its own.
    [[nodiscard]] virtual std::string text(bool serialized) const = 0;

    // The first reason why this schema cannot read all that `writer` can write.
    [[nodiscard]] result<> check_reads(const schema& writer) const;

    // Appends the edited payload, and gives how many fields the rule applied to.
    [[nodiscard]] virtual result<std::size_t> edit(const field_rule& rule, std::string_view payload,
                                                   std::string& into) const = 0;
    // The text of the schema that fits the edited payloads, if this one does not. Avro's needs no references.
    [[nodiscard]] virtual result<std::optional<std::string>> reshaped(const field_rule& rule) const = 0;
    [[nodiscard]] virtual result<std::string> as_json(std::string_view payload) const = 0;

private:
    [[nodiscard]] virtual result<> check_reads_its_kind(const schema& writer) const = 0;
};

using shared_schema = std::shared_ptr<const schema>;

// Keeps a comparison or a walk of a hostile schema short.
class effort {
public:
    static constexpr std::size_t steps_max = 1'000'000;

    [[nodiscard]] result<> spend(int depth) {
        if (depth > nesting_max) {
            return field_rule::too_deep();
        }
        if (++steps_ > steps_max) {
            return fail(error_kind::too_large, "the schema takes more than {} steps to go through",
                        steps_max);
        }
        return {};
    }

private:
    std::size_t steps_ = 0;
};

}  // namespace ferry::schemas
