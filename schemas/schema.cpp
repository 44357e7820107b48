#include "schemas/schema.hpp"

#include "base/text/quantities.hpp"
#include "schemas/avro/avro_schema.hpp"
#include "schemas/json/json_schema.hpp"
#include "schemas/protobuf/protobuf_schema.hpp"

namespace ferry::schemas {

result<shared_schema> schema::parse(format kind, const std::string& text,
                                    std::span<const dependency> dependencies) {
    std::size_t largest = text.size();
    std::size_t total = 0;
    for (const dependency& each : dependencies) {
        largest = std::max(largest, each.text.size());
        total += each.text.size();
    }
    if (largest > schema_bytes_max || total > dependency_bytes_max) {
        return fail(error_kind::too_large, "a schema has at most {}, and all that it refers to {}",
                    size_text(schema_bytes_max), size_text(dependency_bytes_max));
    }
    switch (kind) {
        case format::avro: return avro_schema::parse(text, dependencies);
        case format::protobuf: return protobuf_schema::parse(text, dependencies);
        case format::json: break;
    }
    return json_schema::parse(text, dependencies);
}

result<> schema::check_reads(const schema& writer) const {
    if (writer.kind() != kind()) {
        return fail(error_kind::refused, "{} cannot read {}", name_of(kind()), name_of(writer.kind()));
    }
    return check_reads_its_kind(writer);
}

}  // namespace ferry::schemas
