#include "replicator/transforms/topic_editor.hpp"

#include "base/text/printable.hpp"
#include "schemas/json/json_editor.hpp"

namespace ferry::replicator {

topic_editor::topic_editor(const flow_settings& flow, const rule_book& rules, std::string topic)
    : topic_{std::move(topic)},
      source_alias_{flow.source.alias},
      steps_{rules.steps_for(topic_)},
      alters_records_{rules.alters(topic_)},
      mirrors_schemas_{rules.mirrors_schemas_of(topic_)},
      has_registry_{flow.source.registry.has_value()} {
    for (const transform_step* step : steps_) {
        if (step->settings.kind == transform_kind::codec) {
            codec_ = step->settings.codec;
        }
        if (step->fields) {
            reads_fields_[std::to_underlying(step->settings.part)] = true;
        }
    }
}

void topic_editor::learn(id_in_record which, id_meaning meaning) {
    missing_.erase(which);
    if (known_.size() >= known_ids_max) {
        known_.clear();
    }
    known_.insert_or_assign(which, std::move(meaning));
}

void topic_editor::forget_lookalikes() {
    std::erase_if(known_, [](const auto& entry) { return !entry.second.is_schema; });
}

// False if its id has to be looked up.
bool topic_editor::begin(record_part part, kafka::nullable_view bytes) {
    draft& made = draft_of(part);
    made.bytes = bytes;
    made.meaning = nullptr;
    const std::optional<std::int32_t> id = schemas::framed_id(bytes);
    if (!id || !has_registry_ || (!mirrors_schemas_ && !reads_fields_of(part))) {
        return true;
    }
    const auto found = known_.find({part, *id});
    if (found == known_.end() && missing_.size() < missing_ids_max) {
        missing_.insert({part, *id});
    }
    made.meaning = found != known_.end() && found->second.is_schema ? &found->second : nullptr;
    return found != known_.end();
}

bool topic_editor::knows_ids_of(const kafka::record_view& record) {
    const bool knows_key = begin(record_part::key, record.key);
    return begin(record_part::value, record.value) && knows_key;
}

bool topic_editor::keeps_last_ids() const {
    return std::ranges::all_of(drafts_, [](const draft& part) {
        return part.meaning == nullptr || part.meaning->on_target == schemas::framed_id(part.bytes);
    });
}

result<topic_editor::fate> topic_editor::edit(kafka::record_view& record, std::int32_t partition) {
    if (!knows_ids_of(record)) {
        return fate::awaits_schema;
    }
    headers_ = record.headers();
    hits_.assign(steps_.size(), false);
    for (std::size_t index = 0; index < steps_.size(); ++index) {
        const result<bool> goes_on = apply(index, record, partition);
        if (!goes_on) {
            const transform_settings& step = steps_[index]->settings;
            return fail(error_kind::malformed, "`{}` cannot read its {}: {}", name_of(step.kind),
                        name_of(step.part), goes_on.error().message);
        }
        if (!*goes_on) {
            return fate::filtered;
        }
    }
    std::ranges::for_each(drafts_, give_target_id);
    record.key = draft_of(record_part::key).bytes;
    record.value = draft_of(record_part::value).bytes;
    body_.clear();
    kafka::write_record_body(body_, {record.key, record.value, headers_});
    record.body = body_.view();
    record.encoded_headers =
        record.body.subspan(kafka::sized_field_size(record.key) + kafka::sized_field_size(record.value));
    return fate::kept;
}

// Gives whether the record goes on.
result<bool> topic_editor::apply(std::size_t index, const kafka::record_view& record,
                                 std::int32_t partition) {
    const transform_step& step = *steps_[index];
    switch (step.settings.kind) {
        case transform_kind::filter: return passes_filter(index);
        case transform_kind::add_headers: add_headers(step.settings, record.offset, partition); break;
        case transform_kind::drop_headers:
            std::erase_if(headers_, [&](const kafka::record_header& header) {
                return first_match(step.dropped_headers, header.key) != nullptr;
            });
            break;
        case transform_kind::codec: break;
        default: TRY_ASSIGN(const std::size_t hits, apply_to_fields(index)); hits_[index] = hits > 0;
    }
    return true;
}

// A tombstone has no fields and seldom any headers, and the copy must not keep what the source has deleted.
result<bool> topic_editor::passes_filter(std::size_t index) {
    using enum filter_settings::subject;
    const transform_step& step = *steps_[index];
    const filter_settings& filter = step.settings.filter;
    const kafka::nullable_view& record_key = draft_of(record_part::key).bytes;
    const bool is_tombstone = !draft_of(record_part::value).bytes;
    if (is_tombstone && (filter.looks_at == header || step.reads_fields_of(record_part::value))) {
        return true;
    }
    bool fits = is_tombstone;
    if (filter.looks_at == key) {
        fits = record_key && step.fits(as_text(*record_key));
    } else if (filter.looks_at == header) {
        fits = std::ranges::any_of(headers_, [&](const kafka::record_header& each) {
            return each.key == filter.header && step.fits(as_text(each.value.value_or(byte_view{})));
        });
    } else if (filter.looks_at == field) {
        TRY_ASSIGN(const std::size_t hits, apply_to_fields(index));
        fits = hits > 0;
    }
    hits_[index] = fits;
    return fits == filter.keeps;
}

result<std::size_t> topic_editor::apply_to_fields(std::size_t index) {
    const schemas::field_rule& rule = *steps_[index]->fields;
    draft& part = draft_of(steps_[index]->settings.part);
    if (!part.bytes) {
        return 0;
    }
    const std::string_view given = as_text(*part.bytes);
    const std::optional<std::int32_t> id = schemas::framed_id(part.bytes);
    if (id && part.meaning == nullptr) {
        return has_registry_
                   ? fail(error_kind::not_found,
                          "it starts like a schema's id, but the registry of {} has no such schema for it",
                          source_alias_)
                   : fail(error_kind::not_found,
                          "it starts like a schema's id, and the cluster {} has no `registry`",
                          source_alias_);
    }
    if (id && !part.meaning->chain) {
        return fail(part.meaning->chain.error().within(fmt::format("schema {}", *id)));
    }
    part.spare.assign(given.substr(0, id ? schemas::frame_bytes : 0));
    TRY_ASSIGN(const std::size_t hits, id ? part.meaning->chain->before_step[index]->edit(
                                                rule, given.substr(schemas::frame_bytes), part.spare)
                                          : schemas::edit_json(rule, given, part.spare));
    if (rule.action != schemas::field_action::match) {
        part.text.swap(part.spare);
        part.bytes = as_bytes(part.text);
    }
    return hits;
}

// In a chain of flows, the first origin stays.
void topic_editor::add_headers(const transform_settings& settings, std::int64_t offset,
                               std::int32_t partition) {
    for (const auto& [name, value] : settings.added_headers) {
        headers_.push_back({name, as_bytes(value)});
    }
    if (settings.adds_origin &&
        std::ranges::count(headers_, origin_header_name, &kafka::record_header::key) == 0) {
        origin_ = fmt::format("{}/{}/{}/{}", source_alias_, topic_, partition, offset);
        headers_.push_back({origin_header_name, as_bytes(origin_)});
    }
}

void topic_editor::give_target_id(draft& part) {
    if (part.meaning != nullptr && part.meaning->on_target != schemas::framed_id(part.bytes)) {
        part.spare.assign(as_text(*part.bytes));
        part.text.swap(part.spare);
        store_big_endian(reinterpret_cast<std::uint8_t*>(part.text.data()) + 1, part.meaning->on_target);
        part.bytes = as_bytes(part.text);
    }
}

std::string topic_editor::shown(record_part part, kafka::nullable_view bytes) const {
    if (!bytes) {
        return "null";
    }
    const id_meaning* meaning = drafts_[std::to_underlying(part)].meaning;
    if (meaning != nullptr && meaning->chain && meaning->chain->at_end) {
        if (const auto text = meaning->chain->at_end->as_json(as_text(*bytes).substr(schemas::frame_bytes))) {
            return printable(*text);
        }
    }
    return printable(as_text(*bytes));
}

}  // namespace ferry::replicator
