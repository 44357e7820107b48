#pragma once

#include <cstdint>
#include <map>
#include <string>

// What the cluster stores about its clients, beside ACLs. The values of the enums are those on disk.
namespace ferry::broker {

// The values are also those on the wire.
enum class scram_mechanism : std::int8_t { sha_256 = 1, sha_512 };

// RFC 5802. It checks a password, and does not suffice to log in.
struct scram_credential {
    std::int32_t iterations = 0;
    std::string salt;
    std::string stored_key;
    std::string server_key;
};

using scram_credentials = std::map<scram_mechanism, scram_credential>;

// The user or the client id that a quota is for.
struct quota_part {
    enum class scope : std::int8_t { absent, by_default, named };

    scope is = scope::absent;
    std::string name;

    friend auto operator<=>(const quota_part&, const quota_part&) = default;
};

struct quota_entity {
    quota_part user;
    quota_part client_id;

    friend auto operator<=>(const quota_entity&, const quota_entity&) = default;
};

enum class quota_kind : std::int8_t { produced_bytes, fetched_bytes, request_time };

// Bytes a second, or percent of a thread.
using quota_values = std::map<quota_kind, double>;

}  // namespace ferry::broker
