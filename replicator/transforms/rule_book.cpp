#include "replicator/transforms/rule_book.hpp"

#include <re2/re2.h>

namespace ferry::replicator {
namespace {

// Keys and headers need not be UTF-8, and a filter must not let one slip for that.
std::function<bool(std::string_view)> value_test(const std::optional<std::string>& pattern) {
    if (!pattern) {
        return [](std::string_view /*value*/) { return true; };
    }
    RE2::Options options{RE2::Quiet};
    options.set_dot_nl(true);
    const auto as_utf8 = std::make_shared<const RE2>(*pattern, options);
    options.set_encoding(RE2::Options::EncodingLatin1);
    const auto as_latin1 = std::make_shared<const RE2>(*pattern, options);
    return [as_utf8, as_latin1](std::string_view value) {
        static const RE2 any_utf8{"(?s).*"};
        const re2::StringPiece text{value.data(), value.size()};
        return RE2::FullMatch(text, *as_utf8) ||
               (!RE2::FullMatch(text, any_utf8) && RE2::FullMatch(text, *as_latin1));
    };
}

schemas::field_action action_of(transform_kind kind) {
    switch (kind) {
        case transform_kind::mask: return schemas::field_action::mask;
        case transform_kind::hash: return schemas::field_action::hash;
        case transform_kind::drop_fields: return schemas::field_action::drop;
        case transform_kind::rename_fields: return schemas::field_action::rename;
        default: return schemas::field_action::match;
    }
}

transform_step compile_step(const transform_settings& given) {
    transform_step step{given, compile_patterns(given.topics), compile_patterns(given.exclude_topics),
                        compile_patterns(given.dropped_headers), value_test(given.filter.pattern)};
    if (!given.fields.empty()) {
        step.fields = {action_of(given.kind), schemas::path_tree::of(given.fields).value(), given.with,
                       given.hash_key.reveal().value(), step.fits};
    }
    return step;
}

}  // namespace

result<schema_chain> follow_schema(const topic_steps& steps, record_part part,
                                   const schemas::definition& original,
                                   std::span<const schemas::dependency> dependencies) {
    schema_chain chain;
    TRY_ASSIGN(chain.at_end, schemas::schema::parse(original.kind, original.text, dependencies));
    for (const transform_step* step : steps) {
        chain.before_step.push_back(chain.at_end);
        const transform_kind kind = step->settings.kind;
        if (!step->reads_fields_of(part) ||
            (kind != transform_kind::drop_fields && kind != transform_kind::rename_fields)) {
            continue;
        }
        TRY_ASSIGN(const std::optional<std::string> text, chain.at_end->reshaped(*step->fields));
        if (!text) {
            continue;
        }
        chain.reshaped = {.kind = original.kind};
        if (original.kind == schemas::format::avro) {
            dependencies = {};
        } else {
            chain.reshaped->references = original.references;
        }
        TRY_ASSIGN(chain.at_end, schemas::schema::parse(original.kind, *text, dependencies));
        chain.reshaped->text = chain.at_end->text(false);
    }
    return chain;
}

rule_book::rule_book(const flow_settings& flow) : patterns_{flow} {
    std::ranges::transform(flow.transforms, std::back_inserter(steps_), compile_step);
    if (flow.schemas) {
        schema_topics_ = compile_patterns(flow.schemas->topics);
    }
}

topic_steps rule_book::steps_for(std::string_view topic) const {
    topic_steps found;
    for (const transform_step& step : steps_) {
        if (first_match(step.topics, topic) != nullptr &&
            first_match(step.exclude_topics, topic) == nullptr && !patterns_.is_heartbeats(topic)) {
            found.push_back(&step);
        }
    }
    return found;
}

bool rule_book::mirrors_schemas_of(std::string_view topic) const {
    return first_match(schema_topics_, topic) != nullptr && !patterns_.is_heartbeats(topic);
}

bool rule_book::alters(std::string_view topic) const {
    return std::ranges::any_of(steps_for(topic), [](const transform_step* step) {
        return step->settings.kind != transform_kind::codec;
    });
}

}  // namespace ferry::replicator
