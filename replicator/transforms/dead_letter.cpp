#include "replicator/transforms/dead_letter.hpp"

namespace ferry::replicator {

dead_letter dead_letter::of(const flow_settings& flow, const kafka::record_view& record,
                            std::string_view cause, std::string explanation) {
    explanation.resize(std::min(explanation.size(), overhead_bytes / 2));
    return {record.offset, record.timestamp, cause, std::move(explanation),
            std::string{flow.dead_letters.has_payload ? as_text(record.body) : ""}};
}

void dead_letter::append_to(kafka::batch_builder& batch, const std::string& cluster,
                            const kafka::topic_partition& source, std::size_t bytes_max,
                            std::span<const kafka::record_header> more_headers) const {
    kafka::record_view payload;
    std::vector<kafka::record_header> headers;
    if (!body.empty() && body.size() + overhead_bytes <= bytes_max) {
        kafka::field_cursor fields{as_bytes(body)};
        payload.key = fields.take_nullable(fields.varint());
        payload.value = fields.take_nullable(fields.varint());
        payload.encoded_headers = fields.rest();
        headers = payload.headers();
    } else if (!body.empty()) {
        headers.push_back({"ferry.payload", as_bytes("left out, since it is too large for this topic")});
    }
    const std::string partition = std::to_string(source.partition);
    const std::string place = std::to_string(offset);
    headers.insert(headers.end(), {{"ferry.cluster", as_bytes(cluster)},
                                   {"ferry.topic", as_bytes(source.topic)},
                                   {"ferry.partition", as_bytes(partition)},
                                   {"ferry.offset", as_bytes(place)},
                                   {"ferry.cause", as_bytes(cause)},
                                   {"ferry.explanation", as_bytes(explanation)}});
    headers.insert(headers.end(), more_headers.begin(), more_headers.end());
    batch.append(timestamp, {payload.key, payload.value, headers});
}

}  // namespace ferry::replicator
