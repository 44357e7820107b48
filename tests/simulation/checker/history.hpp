#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

// What clients saw, in the order in which they saw it. docs/simulation.md gives the text format.
namespace ferry::simulation {

enum class event_kind : std::uint8_t {
    // Producers and consumers.
    send,
    end,
    poll,
    commit,
    offset,
    resume,
    // The reads at the end.
    stored,
    replica,
    // What the run has set up or done.
    route,
    deleted,
    cut,
    gated,
    fault,
    calm,
    // What ferry has told an operator.
    operation,
    fenced,
    promoted,
    stranded,
    gap,
    lag,
    await,
};

enum class call_outcome : std::uint8_t { ok, failed, unknown };

// Each kind uses some of the fields. Times are microseconds on one clock.
struct event {
    event_kind kind{};
    std::int64_t time = 0;
    std::int64_t began = 0;
    call_outcome outcome = call_outcome::ok;
    std::string client;
    std::string group;
    std::string log;  // CLUSTER/TOPIC/PARTITION
    std::string copy;
    std::string record;   // Unique in the run.
    std::string content;  // A digest of the key, value, headers and timestamp.
    std::string key;      // Only if other records share it, and the topic is compacted.
    std::string transaction;
    std::int64_t offset = -1;
    std::int64_t end = -1;
    std::string what;
    std::int64_t asked = -1;

    friend bool operator==(const event&, const event&) = default;
};

using history = std::vector<event>;

std::string line_of(const event& seen);
std::string text_of(const history& events);
result<history> parse_history(std::string_view text);

// FNV-1a, in hexadecimal.
std::string digest_of(std::string_view bytes);

inline std::string_view cluster_of(std::string_view log) {
    return log.substr(0, log.find('/'));
}

}  // namespace ferry::simulation
