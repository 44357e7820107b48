#include "cli/settings_options.hpp"

#include <CLI/CLI.hpp>

#include "replicator/config/access_reader.hpp"
#include "replicator/importing/importer.hpp"

namespace ferry::cli {
namespace {

result<> override_address(std::string_view flag, const std::optional<std::string>& text, address& setting) {
    if (text) {
        const result<address> parsed = address::parse(*text);
        if (!parsed) {
            return fail(parsed.error().within(flag));
        }
        setting = *parsed;
    }
    return {};
}

// CLI11 takes an empty value for an absent one, which would let `--into "$UNSET"` run every flow.
CLI::Option* add_text(CLI::App& options, const char* name, std::optional<std::string>& into,
                      const char* help) {
    return options.add_option_function<std::string>(
        name, [&into](const std::string& text) { into = text; }, help);
}

result<replicator::replicator_settings> load_file(const settings_options& options, const std::string& path) {
    const result<std::string> bytes = config::process_surroundings().file(path);
    if (!bytes) {
        return fail(error_kind::invalid, "{}", bytes.error().message);
    }
    if (!replicator::importing::is_mirror_maker_file({path, *bytes})) {
        TRY_ASSIGN(const auto document, config::document::parse(path, *bytes));
        return replicator::read_settings(*document, options.into);
    }
    TRY_ASSIGN(const auto imported,
               replicator::importing::import_files({{path, *bytes}}, {options.mirror_maker_version}));
    // It has no folder, so that a relative path starts at the working one, as in Java.
    TRY_ASSIGN(const auto document,
               config::document::parse("the result of `ferry import`", imported.configuration));
    TRY_ASSIGN(replicator::replicator_settings settings, replicator::read_settings(*document, options.into));
    for (const auto* lines : {&imported.unknown_keys, &imported.notes}) {
        settings.notices.insert(settings.notices.end(), lines->begin(), lines->end());
    }
    settings.notices.push_back(
        fmt::format("{} is MirrorMaker 2's, with {}. `ferry import` lists them", path, imported.summary));
    return settings;
}

}  // namespace

void add_mirror_maker_version(CLI::App& options, std::optional<int>& into) {
    options
        .add_option_function<int>(
            "--mirrormaker-version", [&into](int version) { into = version; },
            "Whose defaults a file of MirrorMaker 2 has")
        ->check(CLI::IsMember({3, 4}))
        ->option_text("3|4");
}

void settings_options::add_to(CLI::App& options) {
    auto* const config =
        add_text(options, "-c,--config", file, "The configuration file: ferry's, or MirrorMaker 2's")
            ->type_name("FILE");
    add_mirror_maker_version(options, mirror_maker_version);
    add_text(options, "--into", into, "Keep only the file's flows that have this target")
        ->type_name("CLUSTER")
        ->needs(config);
    auto* const from = options.add_option("--from", flags.from, "Without a file: the source")
                           ->type_name("ALIAS=HOST:PORT")
                           ->excludes(config);
    auto* const to = options.add_option("--to", flags.to, "Without a file: the target")
                         ->type_name("ALIAS=HOST:PORT")
                         ->needs(from);
    from->needs(to);
    options
        .add_option_function<std::string>(
            "--topics", [this](const std::string& pattern) { flags.topics.push_back(pattern); },
            "Without a file: what to copy; may be repeated")
        ->trigger_on_parse()
        ->type_name("REGEX")
        ->needs(from);
    add_text(options, "--control-listen", control_listen, "In place of control.listen")
        ->type_name("HOST:PORT");
    options.add_flag("--control-insecure", control_insecure,
                     "Let other machines call without TLS and callers");
    add_text(options, "--http-listen", http_listen, "In place of http.listen")->type_name("HOST:PORT");
}

result<replicator::replicator_settings> settings_options::load() const {
    replicator::replicator_settings settings;
    if (file) {
        TRY_ASSIGN(settings, load_file(*this, *file));
    } else if (!flags.from.empty()) {
        TRY_ASSIGN(settings, replicator::settings_from(flags));
    } else {
        return fail(error_kind::invalid,
                    "give --config FILE, or --from ALIAS=HOST:PORT --to ALIAS=HOST:PORT");
    }
    TRY(override_address("--control-listen", control_listen, settings.control_listen));
    TRY(override_address("--http-listen", http_listen, settings.http_listen));
    settings.control_access.insecure |= control_insecure;
    TRY(replicator::check_control_exposure(settings.control_listen, settings.control_access));
    return settings;
}

}  // namespace ferry::cli
