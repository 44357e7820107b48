#pragma once

#include "base/io/disk.hpp"
#include "broker/metadata/cluster_image.hpp"
#include "broker/quorum/raft_messages.hpp"

namespace ferry::broker {

// A node's term, vote, snapshot and entries, in one file of frames: a size, a CRC-32C of what follows, and
// that many bytes. The first frame has the format and the voters, and each other one a raft_record. A record
// with a snapshot begins a new file. Every call blocks, and only one may run at a time.
class raft_file {
public:
    static constexpr std::int32_t format_version = 1;

    raft_file(disk& files, std::string directory, node_list voters)
        : files_{files}, directory_{std::move(directory)}, voters_{std::move(voters)} {}

    // All records as one. It leaves out a torn last one, and fails on other damage.
    [[nodiscard]] result<raft_record> load() const;
    // The first record, and the one after a failure, must have a snapshot.
    result<> store(const raft_record& record);

private:
    [[nodiscard]] std::string path() const { return directory_ + "/log"; }
    [[nodiscard]] result<> check_heading(shared_bytes frame) const;

    disk& files_;
    std::string directory_;
    node_list voters_;
    std::unique_ptr<file> open_;
    std::uint64_t size_ = 0;
};

}  // namespace ferry::broker
