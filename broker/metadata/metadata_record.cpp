#include "broker/metadata/metadata_record.hpp"

#include <algorithm>

#include "kafka/wire/reader.hpp"
#include "kafka/wire/writer.hpp"

namespace ferry::broker {
namespace {

using kafka::wire::reader;
using kafka::wire::writer;

template <class T>
void put_field(writer& out, const T& value) {
    if constexpr (std::is_enum_v<T>) {
        out.integer(std::to_underlying(value));
    } else if constexpr (std::integral<T>) {
        out.integer(value);
    } else if constexpr (std::same_as<T, double>) {
        out.integer(std::bit_cast<std::int64_t>(value));
    } else if constexpr (std::same_as<T, std::string>) {
        out.string(value);
    } else if constexpr (std::same_as<T, kafka::uuid>) {
        out.raw(value.bytes);
    } else if constexpr (std::ranges::range<T>) {
        out.length(std::ssize(value));
        for (const auto& element : value) {
            put_field(out, element);
        }
    } else {
        put_field(out, value.first);
        put_field(out, value.second);
    }
}

template <class T>
void take_field(reader& in, T& value) {
    if constexpr (std::is_enum_v<T>) {
        value = T{in.integer<std::underlying_type_t<T>>()};
    } else if constexpr (std::integral<T>) {
        value = in.integer<T>();
    } else if constexpr (std::same_as<T, double>) {
        value = std::bit_cast<double>(in.integer<std::int64_t>());
    } else if constexpr (std::same_as<T, std::string>) {
        value = in.string().value_or("");
    } else if constexpr (std::same_as<T, kafka::uuid>) {
        std::ranges::copy(in.raw(value.bytes.size()), value.bytes.begin());
    } else if constexpr (requires { typename T::mapped_type; }) {
        for (std::size_t left = in.list_length(1).value_or(0); left > 0; --left) {
            typename T::key_type key{};
            take_field(in, key);
            take_field(in, value[key]);
        }
    } else {
        value.resize(in.list_length(sizeof value.front()).value_or(0));
        for (auto& element : value) {
            take_field(in, element);
        }
    }
}

template <std::size_t Kind = 0>
std::optional<metadata_record> blank_record(std::size_t kind) {
    if constexpr (Kind < std::variant_size_v<metadata_record>) {
        return kind == Kind ? metadata_record{std::in_place_index<Kind>} : blank_record<Kind + 1>(kind);
    }
    return std::nullopt;
}

struct record_applier {
    cluster_image& image;
    image_change& change;

    void operator()(const node_started& started) const {
        for (auto& [name, topic] : image.topics) {
            for (partition_info& partition : topic.partitions) {
                partition.leader_epoch += partition.leader == started.node_id ? 1 : 0;
            }
            note_changed(name);
        }
    }

    void operator()(const topic_added& added) const {
        image.topics[added.name] = {added.name, added.id};
        image.topic_names[added.id] = added.name;
    }

    void operator()(const partitions_added& added) const {
        for (const auto& replicas : added.replicas) {
            image.topics.at(added.topic).partitions.push_back({replicas, replicas, replicas.at(0)});
        }
        image.partition_count += added.replicas.size();
        note_changed(added.topic);
    }

    void operator()(const topic_removed& removed) const {
        topic_info topic = std::move(image.topics.at(removed.name));
        image.topics.erase(topic.name);
        image.topic_names.erase(topic.id);
        image.configs.erase({resource_kind::topic, topic.name});
        image.partition_count -= topic.partitions.size();
        change.removed_topics.push_back(std::move(topic));
    }

    void operator()(const configs_replaced& replaced) const {
        if (replaced.values.empty()) {
            image.configs.erase(replaced.resource);
        } else {
            image.configs[replaced.resource] = replaced.values;
        }
        if (replaced.resource.kind == resource_kind::topic) {
            note_changed(replaced.resource.name);
        } else if (replaced.resource.kind == resource_kind::broker) {
            change.broker_configs_changed = true;
        }
    }

    void operator()(const producer_ids_reserved& reserved) const {
        image.next_producer_id = reserved.next_id;
    }

    void operator()(const acl_added& added) const { image.acls.add(added.rule); }
    void operator()(const acl_removed& removed) const { image.acls.remove(removed.rule); }

    void operator()(const scram_credential_set& set) const {
        image.scram_users[set.user][set.mechanism] = set.credential;
    }

    void operator()(const scram_credential_removed& removed) const {
        scram_credentials& credentials = image.scram_users[removed.user];
        credentials.erase(removed.mechanism);
        if (credentials.empty()) {
            image.scram_users.erase(removed.user);
        }
    }

    void operator()(const quotas_replaced& replaced) const {
        if (replaced.values.empty()) {
            image.quotas.erase(replaced.entity);
        } else {
            image.quotas[replaced.entity] = replaced.values;
        }
    }

    void note_changed(const std::string& topic) const {
        if (change.changed_topics.empty() || change.changed_topics.back() != topic) {
            change.changed_topics.push_back(topic);
        }
    }
};

}  // namespace

shared_bytes encode_record(metadata_record record) {
    writer out{0, true};
    out.varint(static_cast<std::uint32_t>(record.index()));
    const auto put_all = [&](const auto&... fields) { (put_field(out, fields), ...); };
    std::visit([&](auto& content) { std::apply(put_all, content.fields()); }, record);
    return out.flatten();
}

result<metadata_record> decode_record(byte_view bytes) {
    reader in{shared_bytes::copy_of(bytes), 0, true};
    const std::uint32_t kind = in.varint();
    std::optional<metadata_record> record = blank_record(kind);
    if (!record) {
        return fail(error_kind::unsupported,
                    "metadata record of kind {} is from a newer ferry. Use that one.", kind);
    }
    const auto take_all = [&](auto&... fields) { (take_field(in, fields), ...); };
    std::visit([&](auto& content) { std::apply(take_all, content.fields()); }, *record);
    if (in.problem() != nullptr) {
        return fail(error_kind::malformed, "metadata record of kind {} does not parse: {}", kind,
                    in.problem());
    }
    return *std::move(record);
}

void apply_record(cluster_image& image, const metadata_record& record, image_change& change) {
    std::visit(record_applier{image, change}, record);
}

}  // namespace ferry::broker
