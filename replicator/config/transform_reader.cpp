#include "replicator/config/transform_reader.hpp"

#include "replicator/config/flow_reader.hpp"
#include "replicator/config/names.hpp"
#include "replicator/selection/topic_selector.hpp"
#include "schemas/field_rule.hpp"

namespace ferry::replicator {
namespace {

constexpr std::size_t transforms_max = 256;
constexpr std::size_t hash_key_bytes_min = 16;
constexpr std::size_t mask_bytes_max = 1024;

void check_paths(const config::node& at, const transform_settings& transform) {
    if (const auto tree = schemas::path_tree::of(transform.fields); !tree) {
        at.reject(tree.error().message);
    }
}

void read_part(const config::node& at, transform_settings& into) {
    at["in"].read_choice(into.part, {{"value", record_part::value}, {"key", record_part::key}});
}

void read_fields(const config::node& at, transform_settings& into) {
    read_part(at, into);
    const config::node fields = at["fields"].required("give paths, like card.number");
    if (into.kind == transform_kind::rename_fields) {
        for (const config::node& entry : fields.entries()) {
            if (entry.read(into.fields[entry.key()]) && into.fields[entry.key()].empty()) {
                entry.reject("give the field's new name");
            }
        }
    } else {
        for (const config::node& item : fields.items()) {
            if (std::string path; item.read(path)) {
                into.fields[path];
            }
        }
    }
    check_paths(fields, into);
}

void read_value_pattern(const config::node& at, filter_settings& into) {
    if (std::string pattern; at.read(pattern)) {
        if (const result<> valid = check_pattern(pattern); !valid) {
            at.reject(valid.error().message);
        }
        into.pattern = std::move(pattern);
    }
}

void read_filter(const config::node& at, transform_settings& into) {
    using enum filter_settings::subject;
    filter_settings& filter = into.filter;
    filter.keeps = at["keep"].present();
    if (filter.keeps == at["drop"].present()) {
        at.reject("needs either `keep` or `drop`");
    }
    const config::node test = at[filter.keeps ? "keep" : "drop"];
    int subjects = 0;
    for (const auto& [name, subject] :
         {std::pair{"key", key}, {"header", header}, {"field", field}, {"tombstone", tombstone}}) {
        subjects += test[name].present() ? 1 : 0;
        filter.looks_at = test[name].present() ? subject : filter.looks_at;
    }
    if (test.present() && subjects != 1) {
        test.reject("needs one of `key`, `header`, `field` and `tombstone`");
    }
    if (bool is_true = true; test["tombstone"].read(is_true) && !is_true) {
        test["tombstone"].reject("can only be true; swap `keep` and `drop`");
    }
    if (std::string path; test["field"].read(path)) {
        into.fields[path];
        check_paths(test["field"], into);
        read_part(test, into);
    }
    test["header"].read(filter.header);
    if (filter.looks_at != tombstone) {
        read_value_pattern(test[filter.looks_at == key ? "key" : "matches"], filter);
    }
}

void read_added_headers(const config::node& at, transform_settings& into) {
    for (const config::node& entry : at["headers"].entries()) {
        entry.read(into.added_headers.emplace_back(entry.key(), "").second);
    }
    at["origin"].read(into.adds_origin);
    if (into.added_headers.empty() && !into.adds_origin) {
        at.reject("needs `headers`, or `origin: true`");
    }
}

// It is read once, since a key that changed by itself would break every join on the hashes.
void read_hash_key(const config::node& at, transform_settings& into) {
    std::string key;
    if (at.required("a secret, like ${file:hash.key}. Without one, short values are soon guessed")
            .read(key) &&
        key.size() < hash_key_bytes_min) {
        at.reject(fmt::format("needs {} bytes or more", hash_key_bytes_min));
    }
    into.hash_key = std::move(key);
}

void read_details(const config::node& at, transform_settings& into, std::vector<std::string>& notices) {
    using enum transform_kind;
    const config::node topics = at["topics"];
    read_patterns(topics.present() ? topics.required("it would apply to nothing") : topics, into.topics,
                  notices);
    read_patterns(at["exclude_topics"], into.exclude_topics, notices);
    switch (into.kind) {
        case filter: return read_filter(at, into);
        case add_headers: return read_added_headers(at, into);
        case drop_headers:
            return read_patterns(at["headers"].required("patterns for their names"), into.dropped_headers,
                                 notices);
        case codec: {
            using enum kafka::compression;
            at["to"]
                .required("the codec")
                .read_choice(
                    into.codec,
                    {{"none", none}, {"gzip", gzip}, {"snappy", snappy}, {"lz4", lz4}, {"zstd", zstd}});
            return;
        }
        case mask:
            if (at["with"].read(into.with) && into.with.size() > mask_bytes_max) {
                at["with"].reject(fmt::format("has more than {} bytes", mask_bytes_max));
            }
            break;
        case hash: read_hash_key(at["key"], into); break;
        case drop_fields:
        case rename_fields: break;
    }
    read_fields(at, into);
}

void read_transform(const config::node& item, flow_settings& flow, std::vector<std::string>& notices) {
    const std::size_t before = flow.transforms.size();
    for (std::uint8_t number = 0; number <= std::to_underlying(transform_kind::codec); ++number) {
        if (const config::node at = item[name_of(transform_kind{number})]; at.present()) {
            read_details(at, flow.transforms.emplace_back(transform_kind{number}), notices);
        }
    }
    if (flow.transforms.size() != before + 1) {
        item.reject("each item is one transform with its settings, like {mask: {fields: [card.number]}}");
    }
}

void read_dead_letters(const config::node& item, flow_settings& flow) {
    dead_letter_settings& into = flow.dead_letters;
    item["on_unreadable"].read_choice(into.takes_unreadable, {{"halt", false}, {"dead-letter", true}});
    item["on_too_large"].read_choice(into.takes_too_large, {{"halt", false}, {"dead-letter", true}});
    const config::node at = item["dead_letters"];
    into.topic = flow.name + ".dead-letters";
    if (at["topic"].read(into.topic) && (!check_name(into.topic, topic_name_length_max) ||
                                         into.topic.starts_with("__") || into.topic == flow.journal_topic)) {
        at["topic"].reject("give a topic of its own, whose name does not start with __");
    }
    at["payload"].read(into.has_payload);
    if (at.present() && !into.is_in_use()) {
        at.reject("nothing would go there; set `on_unreadable` or `on_too_large` to dead-letter");
    }
}

void read_schemas(const config::node& at, flow_settings& flow, std::vector<std::string>& notices) {
    if (bool is_wanted = false; !at.is_map() && !(at.read(is_wanted) && is_wanted)) {
        return;
    }
    flow.schemas = schema_settings{};
    if (at.is_map()) {
        at["ids"].read_choice(flow.schemas->rewrites_ids, {{"keep", false}, {"rewrite", true}});
        read_patterns(at["topics"], flow.schemas->topics, notices);
        read_patterns(at["subjects"], flow.schemas->subjects, notices);
        at["interval"].read(flow.schemas->interval, 100ms, 24h);
    }
    for (const kafka::cluster_settings* cluster : {&flow.source, &flow.target}) {
        // One without brokers is not in `clusters`, which is the mistake.
        if (!cluster->registry && !cluster->bootstrap.empty()) {
            at.reject(fmt::format("needs a `registry` for the cluster {}", cluster->alias));
        }
    }
    if (flow.source.registry && flow.target.registry && !flow.source.registry->urls.empty() &&
        flow.source.registry->urls == flow.target.registry->urls) {
        at.reject("both clusters have the same registry, so there is nothing to mirror; remove it");
    }
    // A registry's own log must not be written into another's.
    if (std::ranges::count(flow.exclude_topics, "_schemas") == 0) {
        flow.exclude_topics.emplace_back("_schemas");
    }
}

}  // namespace

void read_transforms(const config::node& item, flow_settings& flow, std::vector<std::string>& notices) {
    for (const config::node& each : item["transforms"].items()) {
        read_transform(each, flow, notices);
    }
    if (flow.transforms.size() > transforms_max) {
        item["transforms"].reject(fmt::format("a flow has at most {}", transforms_max));
    }
    read_dead_letters(item, flow);
    read_schemas(item["schemas"], flow, notices);
}

}  // namespace ferry::replicator
