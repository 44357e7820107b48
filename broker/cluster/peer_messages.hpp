#pragma once

#include "broker/metadata/controller.hpp"
#include "broker/partitions/transaction_gate.hpp"
#include "broker/quorum/raft_messages.hpp"
#include "kafka/records/control_record.hpp"

// All that nodes say to each other, but for the followers' Fetch requests. Those with an `answer` are calls.
namespace ferry::broker {

// Nodes of two releases meet in a rolling upgrade. A change to a struct that is sent needs a new number, and
// a way to speak the old one.
inline constexpr std::int32_t peer_protocol = 1;

enum class peer_subject : std::int8_t { raft, heartbeat, command, quorum, marker, admission };

struct raft_mail {
    static constexpr peer_subject subject = peer_subject::raft;

    raft_message message;
};

struct broker_heartbeat {
    static constexpr peer_subject subject = peer_subject::heartbeat;

    std::int64_t epoch = 0;
    bool is_leaving = false;
    std::vector<replica_report> reports;
};

struct decision {
    outcome<metadata_step> step;
    std::int64_t index = 0;  // Of the last entry that it took into account, or added.
};

struct command_call {
    static constexpr peer_subject subject = peer_subject::command;
    using answer = decision;

    metadata_command command;
};

struct quorum_call {
    static constexpr peer_subject subject = peer_subject::quorum;
    using answer = quorum_report;
};

struct marker_call {
    static constexpr peer_subject subject = peer_subject::marker;
    using answer = error_code;

    topic_partition where;
    // A copy that is late by a change of leader could end the producer's next transaction.
    std::int32_t leader_epoch = 0;
    kafka::transaction_marker marker;
};

struct admission_call {
    static constexpr peer_subject subject = peer_subject::admission;
    using answer = error_code;

    transactional_write write;
};

}  // namespace ferry::broker
