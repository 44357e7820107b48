#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/bytes.hpp"

// Each target gives bytes to some parsers, and stops the process if a property breaks (docs/fuzzing.md).
namespace ferry::fuzz {

using seed_list = std::vector<std::string>;

struct target {
    std::string_view name;
    bool (*run)(byte_view input);  // Whether the input was accepted.
    seed_list (*seeds)();
};

bool run_requests(byte_view input);
seed_list request_seeds();
bool run_messages(byte_view input);
seed_list message_seeds();
bool run_batches(byte_view input);
seed_list batch_seeds();
bool run_segments(byte_view input);
seed_list segment_seeds();
bool run_journal(byte_view input);
seed_list journal_seeds();
bool run_sasl(byte_view input);
seed_list sasl_seeds();
bool run_key_stores(byte_view input);
seed_list key_store_seeds();
bool run_imports(byte_view input);
seed_list import_seeds();
bool run_quorum(byte_view input);
seed_list quorum_seeds();
bool run_schemas(byte_view input);
seed_list schema_seeds();

inline constexpr auto targets = std::to_array<target>({
    {"requests", run_requests, request_seeds},
    {"messages", run_messages, message_seeds},
    {"batches", run_batches, batch_seeds},
    {"segments", run_segments, segment_seeds},
    {"journal", run_journal, journal_seeds},
    {"sasl", run_sasl, sasl_seeds},
    {"key_stores", run_key_stores, key_store_seeds},
    {"imports", run_imports, import_seeds},
    {"quorum", run_quorum, quorum_seeds},
    {"schemas", run_schemas, schema_seeds},
});

}  // namespace ferry::fuzz
