#include "cli/settings_options.hpp"

#include <CLI/CLI.hpp>

#include "replicator/config/access_reader.hpp"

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

}  // namespace

void settings_options::add_to(CLI::App& options) {
    auto* const config = add_text(options, "-c,--config", file, "The configuration file")->type_name("FILE");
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
        TRY_ASSIGN(const auto document, config::document::load(*file));
        TRY_ASSIGN(settings, replicator::read_settings(*document, into));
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
