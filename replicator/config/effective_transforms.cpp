#include "replicator/config/effective_transforms.hpp"

#include "base/text/quantities.hpp"

namespace ferry::replicator {
namespace {

YAML::Node filter_node(const transform_settings& transform) {
    using enum filter_settings::subject;
    const filter_settings& filter = transform.filter;
    YAML::Node node;
    if (filter.looks_at == tombstone) {
        node["tombstone"] = true;
    } else if (filter.looks_at == header) {
        node["header"] = filter.header;
    } else if (filter.looks_at == field) {
        node["field"] = transform.fields.begin()->first;
        node["in"] = std::string{name_of(transform.part)};
    }
    if (filter.pattern) {
        node[filter.looks_at == key ? "key" : "matches"] = *filter.pattern;
    }
    return node;
}

void add_fields(YAML::Node& node, const transform_settings& transform) {
    node["in"] = std::string{name_of(transform.part)};
    for (const auto& [path, new_name] : transform.fields) {
        if (new_name.empty()) {
            node["fields"].push_back(path);
        } else {
            node["fields"][path] = new_name;
        }
    }
    if (transform.kind == transform_kind::mask) {
        node["with"] = transform.with;
    } else if (transform.kind == transform_kind::hash) {
        node["key"] = std::string{config::hidden_secret};
    }
}

YAML::Node transform_node(const transform_settings& transform) {
    YAML::Node node;
    node["topics"] = transform.topics;
    if (!transform.exclude_topics.empty()) {
        node["exclude_topics"] = transform.exclude_topics;
    }
    switch (transform.kind) {
        case transform_kind::filter:
            node[transform.filter.keeps ? "keep" : "drop"] = filter_node(transform);
            break;
        case transform_kind::add_headers:
            for (const auto& [name, value] : transform.added_headers) {
                node["headers"][name] = value;
            }
            node["origin"] = transform.adds_origin;
            break;
        case transform_kind::drop_headers: node["headers"] = transform.dropped_headers; break;
        case transform_kind::codec: node["to"] = std::string{name_of(transform.codec)}; break;
        default: add_fields(node, transform);
    }
    node.SetStyle(YAML::EmitterStyle::Flow);
    YAML::Node item;
    item[std::string{name_of(transform.kind)}] = node;
    return item;
}

}  // namespace

void add_transforms(YAML::Node& into, const flow_settings& flow) {
    for (const transform_settings& transform : flow.transforms) {
        into["transforms"].push_back(transform_node(transform));
    }
    into["on_unreadable"] = flow.dead_letters.takes_unreadable ? "dead-letter" : "halt";
    into["on_too_large"] = flow.dead_letters.takes_too_large ? "dead-letter" : "halt";
    if (flow.dead_letters.is_in_use()) {
        into["dead_letters"]["topic"] = flow.dead_letters.topic;
        into["dead_letters"]["payload"] = flow.dead_letters.has_payload;
    }
    if (flow.schemas) {
        into["schemas"]["ids"] = flow.schemas->rewrites_ids ? "rewrite" : "keep";
        into["schemas"]["topics"] = flow.schemas->topics;
        into["schemas"]["subjects"] = flow.schemas->subjects;
        into["schemas"]["interval"] = duration_text(flow.schemas->interval);
    }
}

}  // namespace ferry::replicator
