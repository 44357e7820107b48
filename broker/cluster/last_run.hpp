#pragma once

#include "base/io/disk.hpp"
#include "broker/metadata/metadata_command.hpp"

namespace ferry::broker {

// What a broker of a cluster leaves for its next start. The calls block.
struct last_run {
    std::string cluster_id;
    bool is_whole = false;  // A power cut cannot take a record that the broker has confirmed.
    std::map<partition_key, std::int64_t> high_watermarks;

    // One that vouches for nothing, if the file is missing or does not parse.
    static result<last_run> load(disk& files, const std::string& directory);
    [[nodiscard]] result<> store(disk& files, const std::string& directory) const;

    friend bool operator==(const last_run&, const last_run&) = default;
};

}  // namespace ferry::broker
