#include "cli/daemon_options.hpp"

#include <algorithm>
#include <cctype>
#include <iostream>

#include <CLI/CLI.hpp>
#include <unistd.h>

#include "base/config/references.hpp"
#include "base/text/printable.hpp"
#include "base/text/quantities.hpp"

namespace ferry::cli {
namespace {

void add_login_options(CLI::App& options, daemon_options& into) {
    const std::string group = "Security (also FERRY_TOKEN and FERRY_TLS_KEY_PASSWORD)";
    const auto add = [&](const char* flag, const char* variable, const char* kind, std::string& value,
                         const char* help) {
        options.add_option(flag, value, help)->type_name(kind)->envname(variable)->group(group);
    };
    options.add_flag("--tls", into.uses_tls, "Use TLS; the other --tls options imply it")
        ->envname("FERRY_TLS")
        ->group(group);
    add("--tls-ca", "FERRY_TLS_CA", "FILE", into.tls.ca_file, "The daemon's CA, in place of the system's");
    add("--tls-certificate", "FERRY_TLS_CERTIFICATE", "FILE", into.tls.certificate_file, "Your certificate");
    add("--tls-key", "FERRY_TLS_KEY", "FILE", into.tls.key_file, "Its key");
    add("--tls-server-name", "FERRY_TLS_SERVER_NAME", "NAME", into.server_name,
        "The name in the daemon's certificate, if it is not that in --server");
    add("--token-file", "FERRY_TOKEN_FILE", "FILE", into.token_file, "A file with your token");
}

// Secrets come from files and variables only, since other users can read a command line.
result<replicator::control_login> read_login(const daemon_options& given) {
    const config::surroundings around = config::process_surroundings();
    replicator::control_login login{.server_name = given.server_name};
    if (given.tls.certificate_file.empty() != given.tls.key_file.empty()) {
        return fail(error_kind::invalid,
                    "--tls-certificate and --tls-key go together. Give both, or neither");
    }
    if (given.uses_tls || given.tls != kafka::tls_settings{} || !given.server_name.empty()) {
        login.tls = given.tls;
        login.tls->key_password = around.variable("FERRY_TLS_KEY_PASSWORD").value_or("");
        TRY_ASSIGN(login.certificates, kafka::read_as_pem(*login.tls));
    }
    login.token = around.variable("FERRY_TOKEN").value_or("");
    if (!given.token_file.empty()) {
        const result<std::string> token = config::secret::in_file(given.token_file).reveal();
        if (!token) {
            // Without the path, which may be the token itself.
            return fail(error_kind::invalid, "--token-file: the file cannot be read, or is empty");
        }
        login.token = *token;
    }
    if (!std::ranges::all_of(login.token, [](unsigned char each) { return std::isgraph(each) != 0; })) {
        return fail(error_kind::invalid, "the token has a space or a line break in it, or is not ASCII");
    }
    return login;
}

}  // namespace

void daemon_options::add_to(CLI::App& options) {
    options.add_option("--server", server, "The daemon's control address")
        ->type_name("HOST:PORT")
        ->envname("FERRY_SERVER")
        ->capture_default_str();
    options.add_option("--timeout", timeout, "How long to wait for its answer")
        ->type_name("DURATION")
        ->capture_default_str();
    options.add_flag("--json", json, "Print JSON, on one line");
    add_login_options(options, *this);
}

result<replicator::control_client> daemon_options::connect() const {
    const result<address> to = address::parse(server);
    if (!to) {
        return fail(to.error().within("--server"));
    }
    const result<duration> patience = parse_duration(timeout);
    if (!patience) {
        return fail(patience.error().within("--timeout"));
    }
    TRY_ASSIGN(replicator::control_login login, read_login(*this));
    return replicator::control_client{*to, *patience, std::move(login)};
}

void confirmation::add_to(CLI::App& options) {
    options.add_flag("-y,--yes", given, "Do not ask first");
}

result<> confirmation::obtain(std::string_view question) const {
    if (given) {
        return {};
    }
    if (isatty(STDIN_FILENO) == 0) {
        return fail(error_kind::invalid, "there is no terminal to ask on, so nothing was changed; add --yes");
    }
    std::cerr << printable(question) << " [y/N] ";
    std::string answer;
    std::getline(std::cin, answer);
    if (answer != "y" && answer != "Y" && answer != "yes") {
        return fail(error_kind::refused, "nothing was changed");
    }
    return {};
}

}  // namespace ferry::cli
