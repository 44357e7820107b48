#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/config/references.hpp"

namespace ferry::replicator::importing {

struct given_file {
    std::string path;
    std::string bytes;
};

struct import_options {
    std::optional<int> version;  // Kafka's major one. Absent: as the files show, or else 4.
    config::surroundings around = config::process_surroundings();
};

struct imported {
    std::string configuration;       // Ferry's YAML.
    std::vector<std::string> keys;   // A line for each: used, without effect, or unknown.
    std::vector<std::string> notes;  // Each guess and each difference,
    std::vector<std::string> unknown_keys;
    std::string summary;
};

// Whether it is mm2.properties, a connector's JSON or a Strimzi resource, rather than ferry's own.
bool is_mirror_maker_file(const given_file& file);

// Connectors may come in several files, and with their worker's properties. It fails with `invalid` and one
// refusal a line: a Java plug-in, a pattern that RE2 lacks, or what is invalid.
result<imported> import_files(const std::vector<given_file>& files, const import_options& options = {});

}  // namespace ferry::replicator::importing
