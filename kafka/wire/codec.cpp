#include "kafka/wire/codec.hpp"

#include "kafka/wire/api_versions.hpp"

namespace ferry::kafka::wire {
namespace {

// An ApiVersions reply must be readable before any version is agreed, so its header never changes.
bool response_header_has_tags(const message_info& api, std::int16_t version) {
    return api.is_flexible(version) && api.key != api_versions::definition.key;
}

writer begin_frame(const message_info& api, std::int16_t version) {
    writer out{version, api.is_flexible(version)};
    out.integer<std::int32_t>(0);
    return out;
}

}  // namespace

writer begin_request(const message_info& api, std::int16_t version, std::int32_t correlation_id,
                     std::string_view client_id) {
    writer out = begin_frame(api, version);
    out.integer(api.key);
    out.integer(version);
    out.integer(correlation_id);
    // Never a compact string, whatever the version.
    client_id = client_id.substr(0, INT16_MAX);
    out.integer(static_cast<std::int16_t>(client_id.size()));
    out.raw(as_bytes(client_id));
    if (out.flexible()) {
        out.varint(0);
    }
    return out;
}

writer begin_response(const message_info& api, std::int16_t version, std::int32_t correlation_id) {
    writer out = begin_frame(api, version);
    out.integer(correlation_id);
    if (response_header_has_tags(api, version)) {
        out.varint(0);
    }
    return out;
}

result<request_header> take_request_header(shared_bytes& frame) {
    reader in{frame, 0, false};
    request_header header{.key = in.integer<std::int16_t>(),
                          .version = in.integer<std::int16_t>(),
                          .correlation_id = in.integer<std::int32_t>(),
                          .client_id = std::string{in.string().value_or("")}};
    if (in.problem() != nullptr) {
        return fail(error_kind::malformed, "malformed request header: {}", in.problem());
    }
    frame = in.rest();
    return header;
}

reader open_request(const message_info& api, std::int16_t version, shared_bytes rest) {
    reader in{std::move(rest), version, api.is_flexible(version)};
    if (in.flexible()) {
        in.skip_tagged_fields();
    }
    return in;
}

reader open_response(const message_info& api, std::int16_t version, shared_bytes rest) {
    reader in{std::move(rest), version, api.is_flexible(version)};
    if (response_header_has_tags(api, version)) {
        in.skip_tagged_fields();
    }
    return in;
}

}  // namespace ferry::kafka::wire
