// What nodes send each other, and the quorum's file.
#include "base/invariant.hpp"
#include "broker/cluster/peer_messages.hpp"
#include "broker/metadata/field_codec.hpp"
#include "broker/quorum/raft_file.hpp"
#include "tests/fuzz/targets/targets.hpp"
#include "tests/support/memory_disk.hpp"

namespace ferry::fuzz {
namespace {

using peer_content =
    std::variant<broker::raft_mail, broker::broker_heartbeat, broker::command_call, broker::decision,
                 broker::marker_call, broker::admission_call, broker::quorum_report, broker::raft_record>;

constexpr const char* quorum_path = "/quorum/log";

bool read_as_message(byte_view input) {
    const auto message = broker::decode_fields<peer_content>(shared_bytes::copy_of(input));
    if (!message) {
        return false;
    }
    const shared_bytes bytes = broker::encode_fields(*message);
    const auto again = broker::decode_fields<peer_content>(bytes);
    INVARIANT(again && broker::encode_fields(*again) == bytes, "a message does not read back");
    return true;
}

bool read_as_file(byte_view input) {
    test::memory_disk disk;
    broker::raft_file file{disk, "/quorum", {0}};
    file.store({.snapshot = broker::raft_snapshot{}}).value();
    disk.contents(quorum_path) = as_text(input);
    return file.load().has_value();
}

}  // namespace

bool run_quorum(byte_view input) {
    const bool is_message = read_as_message(input);
    return read_as_file(input) || is_message;
}

seed_list quorum_seeds() {
    const broker::metadata_step step{
        broker::broker_changed{{.id = 1, .advertised = {{"PLAINTEXT", {"one", 9092}}}}},
        broker::partition_changed{"orders", 0, {{0, 1}, {0}, 0}}};
    const broker::raft_record record{
        .term = 2, .snapshot = broker::raft_snapshot{}, .entries = {{2, broker::encode_step(step)}}};
    const std::vector<peer_content> messages{
        broker::raft_mail{{2, broker::append_request{.entries = record.entries}}},
        broker::broker_heartbeat{.reports = {{}}},
        broker::command_call{broker::topic_creation{{.name = "orders", .assignments = {{0, 1}}}}},
        broker::decision{step},
        broker::marker_call{},
        broker::admission_call{},
        broker::quorum_report{.members = {{}}},
        record};
    seed_list seeds;
    for (const peer_content& each : messages) {
        seeds.emplace_back(as_text(broker::encode_fields(each).view()));
    }
    test::memory_disk disk;
    broker::raft_file{disk, "/quorum", {0}}.store(record).value();
    seeds.push_back(disk.contents(quorum_path));
    return seeds;
}

}  // namespace ferry::fuzz
