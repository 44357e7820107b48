#include "broker/registry/api.hpp"

#include <array>
#include <ranges>

#include "base/text/printable.hpp"
#include "base/text/quantities.hpp"
#include "base/text/words.hpp"
#include "kafka/security/http_client.hpp"

namespace ferry::broker::registry {
namespace {

constexpr std::size_t subject_bytes_max = 512;

struct endpoint {
    std::string_view method;
    std::string_view path;  // S is a subject, and N a number.
    answer (*handle)(const call&);
};

constexpr auto endpoints = std::to_array<endpoint>({
    {"GET", "", [](const call&) -> answer { return decision{json::object()}; }},
    {"GET", "contexts", [](const call&) -> answer { return decision{json::array({"."})}; }},
    {"GET", "schemas", list_schemas},
    {"GET", "schemas/types",
     [](const call&) -> answer { return decision{json::array({"JSON", "PROTOBUF", "AVRO"})}; }},
    {"GET", "schemas/ids/N", get_schema},
    {"GET", "schemas/ids/N/schema", get_schema_text},
    {"GET", "schemas/ids/N/subjects", list_users},
    {"GET", "schemas/ids/N/versions", list_uses},
    {"GET", "subjects", list_subjects},
    {"POST", "subjects/S", look_up_schema},
    {"DELETE", "subjects/S", delete_subject},
    {"GET", "subjects/S/versions", list_versions},
    {"POST", "subjects/S/versions", register_schema},
    {"GET", "subjects/S/versions/N", get_version},
    {"DELETE", "subjects/S/versions/N", delete_version},
    {"GET", "subjects/S/versions/N/schema", get_version_text},
    {"GET", "subjects/S/versions/N/referencedby", list_referrers},
    {"POST", "compatibility/subjects/S/versions", test_compatibility},
    {"POST", "compatibility/subjects/S/versions/N", test_compatibility},
    {"GET", "config", get_compatibility},
    {"PUT", "config", set_compatibility},
    {"DELETE", "config", clear_compatibility},
    {"GET", "config/S", get_compatibility},
    {"PUT", "config/S", set_compatibility},
    {"DELETE", "config/S", clear_compatibility},
    {"GET", "mode", get_mode},
    {"PUT", "mode", set_mode},
    {"GET", "mode/S", get_mode},
    {"PUT", "mode/S", set_mode},
    {"DELETE", "mode/S", clear_mode},
});

std::vector<std::string> pieces_of(std::string_view text, char separator) {
    std::vector<std::string> pieces;
    for (const auto piece : std::views::split(text, separator)) {
        if (!piece.empty()) {
            pieces.push_back(kafka::url_decoded({piece.begin(), piece.end()}));
        }
    }
    return pieces;
}

bool fill_from_path(call& asked, std::string_view pattern, const std::vector<std::string>& given) {
    asked.subject = asked.number = "";
    const std::vector<std::string> wanted = pieces_of(pattern, '/');
    return std::ranges::equal(wanted, given, [&](const std::string& part, const std::string& piece) {
        asked.subject = part == "S" ? piece : asked.subject;
        asked.number = part == "N" ? piece : asked.number;
        return part == "S" || part == "N" || part == piece;
    });
}

api_result<> read_body(call& into, const http::request& asked) {
    if (asked.method != "POST" && asked.method != "PUT") {
        return {};
    }
    // A page in a browser can send other types to any address.
    const std::string type = lower_case(asked.content_type.substr(0, asked.content_type.find(';')));
    if (!trimmed(type).ends_with("json")) {
        return refuse(api_code::wrong_content_type, "Send the Content-Type {}",
                      schemas::registry_content_type);
    }
    result<json> body = schemas::parse_json(asked.body);
    if (!body) {
        return refuse(api_code::bad_request, "The request's body cannot be read: {}", body.error().message);
    }
    into.body = *std::move(body);
    return {};
}

// Lists can be read in pages.
void keep_page(const call& asked, json& list) {
    const std::int64_t size = std::ssize(list);
    const std::int64_t first =
        std::clamp<std::int64_t>(parse_integer(asked.parameter("offset")).value_or(0), 0, size);
    const std::int64_t limit = parse_integer(asked.parameter("limit")).value_or(-1);
    list.erase(list.begin() + (limit < 0 ? size : first + std::min(limit, size - first)), list.end());
    list.erase(list.begin(), list.begin() + first);
}

}  // namespace

http::response api_error::response() const {
    const std::int32_t number = std::to_underlying(code);
    return {static_cast<unsigned>(number < 1000 ? number : number / 100),
            std::string{schemas::registry_content_type},
            schemas::text_of({{"error_code", number}, {"message", message}})};
}

std::string call::parameter(const std::string& name) const {
    return query.contains(name) ? query.at(name) : "";
}

bool call::has_flag(const std::string& name) const {
    return lower_case(parameter(name)) == "true";
}

api_result<std::vector<const stored_version*>> call::versions(bool with_deleted) const {
    std::vector<const stored_version*> found = held.versions_of(subject, with_deleted);
    if (found.empty()) {
        return refuse(api_code::no_subject, "Subject '{}' not found", subject);
    }
    return found;
}

api_result<const stored_version*> call::named_version(bool with_deleted) const {
    const std::int64_t wanted = number == "latest" ? -1 : parse_integer(number).value_or(0);
    if (wanted == 0 || wanted < -1 || wanted > INT32_MAX) {
        return refuse(api_code::invalid_version, "A version is a positive number, or latest");
    }
    TRY_ASSIGN(const auto all, versions(with_deleted));
    const auto found =
        wanted == -1 ? all.end() - 1 : std::ranges::find(all, wanted, &stored_version::version);
    if (found == all.end()) {
        return refuse(api_code::no_version, "Version {} not found", wanted);
    }
    return *found;
}

api_result<> call::check_is_writable() const {
    if (held.in_effect(mode_setting, subject) == "READONLY") {
        return refuse(api_code::not_permitted, "Subject '{}' is in the mode READONLY", subject);
    }
    return {};
}

answer decide(const catalog& held, const http::request& asked) {
    call made{held};
    const std::vector<std::string> path = pieces_of(asked.path, '/');
    const auto* const found = std::ranges::find_if(endpoints, [&](const endpoint& each) {
        return each.method == asked.method && fill_from_path(made, each.path, path);
    });
    if (found == endpoints.end()) {
        return refuse(api_code::no_such_path, "This registry has no such path for this method");
    }
    if (made.subject.size() > subject_bytes_max || printable(made.subject) != made.subject ||
        made.subject.starts_with(":.")) {
        return refuse(api_code::invalid_subject,
                      "A subject's name has up to {} printable bytes, and no context", subject_bytes_max);
    }
    for (const std::string& pair : pieces_of(asked.query, '&')) {
        made.query[pair.substr(0, pair.find('='))] = pair.substr(pair.find('=') + 1);
    }
    TRY(read_body(made, asked));
    TRY_ASSIGN(decision outcome, found->handle(made));
    if (outcome.reply.is_array()) {
        keep_page(made, outcome.reply);
    }
    return outcome;
}

}  // namespace ferry::broker::registry
