#include "replicator/importing/importer.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/text/encoding.hpp"
#include "base/text/words.hpp"
#include "replicator/config/topology.hpp"
#include "replicator/importing/assembly.hpp"
#include "replicator/importing/formats.hpp"
#include "replicator/importing/key_catalogue.hpp"

namespace ferry::replicator::importing {
namespace {

constexpr std::size_t refusals_shown_max = 20;

enum class file_format : std::uint8_t { ferry, properties, connectors, resources };

bool has_match(const std::string& text, const char* pattern) {
    RE2::Options any_bytes;
    any_bytes.set_encoding(RE2::Options::EncodingLatin1);
    return RE2::PartialMatch(text, RE2{pattern, any_bytes});
}

bool is_json(std::string_view text) {
    return trimmed(text).starts_with('{') || trimmed(text).starts_with('[');
}

file_format format_of(const given_file& file) {
    std::string text = decoded_if_marked(file.bytes).value_or(file.bytes);
    std::ranges::replace(text, '\r', '\n');
    if (has_match(text, R"((?im)(^[\s-]*|")kind"?\s*:\s*["']?KafkaMirrorMaker2\b)")) {
        return file_format::resources;
    }
    if (is_json(text)) {
        const bool is_ours = text.contains("flows") && !text.contains("connector.class");
        return is_ours ? file_format::ferry : file_format::connectors;
    }
    const bool has_java_keys =
        has_match(text, R"((?m)^[ \t]*([^\s#!:=]*bootstrap\.servers[\s:=]|clusters[ \t]*=))");
    return has_java_keys || file.path.ends_with(".properties") ? file_format::properties : file_format::ferry;
}

// JSON is YAML too, and that parser gives line numbers and repeated keys.
std::vector<config::yaml_value> documents_of(sheet& owner, const given_file& file) {
    std::string text = decoded_if_marked(file.bytes).value_or(file.bytes);
    if (is_json(text)) {
        std::ranges::replace(text, '\t', ' ');
    }
    auto documents = config::parse_yaml_documents(text);
    if (!documents) {
        owner.refuse(fmt::format("{}:{} (invalid file)", file.path, documents.error().message));
        return {};
    }
    return *std::move(documents);
}

struct gathered {
    std::vector<mirror> mirrors;
    std::vector<setting_map> connectors;
    setting_map worker;
};

void gather_properties(sheet& owner, const given_file& file, gathered& found) {
    const setting_map all = read_properties(owner, file.path, file.bytes);
    if (all.contains("connector.class")) {
        found.connectors.push_back(all);
    } else if (all.contains("clusters")) {
        std::ranges::move(mirrors_of_properties(owner, file.path, all), std::back_inserter(found.mirrors));
    } else if (all.contains("bootstrap.servers")) {
        found.worker = all;
    } else if (owner.refusals().empty()) {
        owner.refuse(file.path + ": invalid: it has no `clusters`. List the aliases there");
    }
}

std::vector<mirror> gather_mirrors(sheet& owner, const std::vector<given_file>& files) {
    gathered found;
    for (const given_file& file : files) {
        const file_format format = format_of(file);
        if (format == file_format::ferry) {
            owner.refuse(
                file.path +
                ": invalid: this is not mm2.properties, a connector's JSON or a KafkaMirrorMaker2 resource");
            continue;
        }
        if (format == file_format::properties) {
            gather_properties(owner, file, found);
            continue;
        }
        for (const config::yaml_value& root : documents_of(owner, file)) {
            if (format == file_format::connectors) {
                std::ranges::move(read_connectors(owner, file.path, root),
                                  std::back_inserter(found.connectors));
            } else {
                std::ranges::move(mirrors_of_resources(owner, file.path, root),
                                  std::back_inserter(found.mirrors));
            }
        }
    }
    std::ranges::move(mirrors_of_connectors(owner, found.connectors, found.worker),
                      std::back_inserter(found.mirrors));
    if (found.mirrors.empty() && owner.refusals().empty()) {
        owner.refuse(
            files.front().path +
            ": invalid: nothing here copies a topic. Give an enabled MirrorSourceConnector, or a mirror");
    }
    return std::move(found.mirrors);
}

void report_keys(const sheet& owner, imported& into) {
    std::size_t used = 0;
    for (const setting& each : owner.settings()) {
        if (each.is_implied) {
            continue;
        }
        if (each.is_used) {
            into.keys.push_back(each.place() + ": used");
            ++used;
        } else if (const std::optional<std::string> reason = reason_for_idleness(each)) {
            into.keys.push_back(fmt::format("{}: no effect: {}", each.place(), *reason));
        } else {
            const std::string advice = advice_for(each);
            into.keys.push_back(fmt::format("{}: unknown, and ignored{}{}", each.place(),
                                            advice.empty() ? "" : ". ", advice));
            into.unknown_keys.push_back(into.keys.back());
        }
    }
    const std::size_t unknown = into.unknown_keys.size();
    into.summary = fmt::format("{} keys: {} used, {} without effect, {} unknown", into.keys.size(), used,
                               into.keys.size() - used - unknown, unknown);
}

}  // namespace

bool is_mirror_maker_file(const given_file& file) {
    return format_of(file) != file_format::ferry;
}

result<imported> import_files(const std::vector<given_file>& files, const import_options& options) {
    sheet owner{options.around};
    std::vector<mirror> mirrors = gather_mirrors(owner, files);
    if (mirrors.size() > flows_max) {
        return fail(
            error_kind::invalid,
            "invalid: there are {} flows, and one file of ferry's has at most {}. Import them in parts",
            mirrors.size(), flows_max);
    }
    imported done{.configuration = assemble(owner, mirrors, options.version)};
    if (const std::span refusals{owner.refusals()}; !refusals.empty()) {
        return fail(error_kind::invalid, "{}",
                    fmt::join(refusals.first(std::min(refusals.size(), refusals_shown_max)), "\n"));
    }
    done.notes = owner.notes();
    report_keys(owner, done);
    return done;
}

}  // namespace ferry::replicator::importing
