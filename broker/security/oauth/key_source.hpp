#pragma once

#include <span>

#include "base/async/task_group.hpp"
#include "base/io/environment.hpp"
#include "broker/security/oauth/signing_key.hpp"

namespace ferry::broker {

struct key_source_settings {
    std::string location;  // A URL, or the path of a file.
    std::string ca_file;   // For https. Empty: the system's roots.
    duration refresh = 5min;

    [[nodiscard]] bool is_url() const { return location.contains("://"); }
};

// An issuer's keys, read again now and then. While they cannot be read, the last ones stay in use.
class key_source {
public:
    // Anyone can send a token with an unknown key, so this bounds the load on the issuer.
    static constexpr duration pause_min = 1s;

    key_source(environment& env, key_source_settings settings);

    // They last until the next co_await.
    [[nodiscard]] std::span<const signing_key> keys() const { return keys_; }
    // Returns after an attempt to read them that began after this call.
    task<> refresh();

private:
    task<> keep_reading();
    task<result<std::vector<signing_key>>> read();

    environment& env_;
    key_source_settings settings_;
    std::vector<signing_key> keys_;
    std::uint64_t reads_begun_ = 0;
    std::uint64_t reads_ended_ = 0;
    std::uint64_t read_wanted_ = 0;
    condition wanted_;
    condition ended_;
    task_group reading_;
};

}  // namespace ferry::broker
