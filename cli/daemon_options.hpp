#pragma once

#include <string>
#include <string_view>

#include "cli/command.hpp"
#include "replicator/service/control_client.hpp"

namespace ferry::cli {

// The options of every command that talks to a running daemon.
struct daemon_options {
    std::string server = "127.0.0.1:7090";
    std::string timeout = "30s";
    bool json = false;
    bool uses_tls = false;
    kafka::tls_settings tls;
    std::string server_name;
    std::string token_file;

    void add_to(CLI::App& options);
    [[nodiscard]] result<replicator::control_client> connect() const;
};

// For commands that change something: they ask on a terminal, and need --yes elsewhere.
struct confirmation {
    bool given = false;

    void add_to(CLI::App& options);
    [[nodiscard]] result<> obtain(std::string_view question) const;
};

}  // namespace ferry::cli
