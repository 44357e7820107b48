#include "kafka/client/group_queries.hpp"

#include "base/async/combinators.hpp"
#include "kafka/wire/list_groups.hpp"
#include "kafka/wire/offset_commit.hpp"
#include "kafka/wire/offset_fetch.hpp"

namespace ferry::kafka {
namespace {

// Later versions of both name topics by their ids.
constexpr std::int16_t last_offsets_version_by_name = 9;
constexpr std::int16_t first_batched_offset_fetch = 8;
// A commit takes one group, and a broker works on one request of a connection at a time.
constexpr int commit_channels = 8;

template <class Topics>
result<group_offsets> offsets_in(error_code code, const Topics& topics) {
    TRY(check(code));
    group_offsets offsets;
    for (const auto& topic : topics) {
        for (const auto& partition : topic.partitions) {
            TRY(check(partition.error_code));
            if (partition.committed_offset >= 0) {
                offsets[{topic.name, partition.partition_index}] = {partition.committed_offset,
                                                                    partition.metadata.value_or("")};
            }
        }
    }
    return offsets;
}

task<result<>> fetch_from(cluster& kafka, node_id coordinator, const std::vector<std::string>& groups,
                          bool stable_only, by_group<group_offsets>& found) {
    using wire::offset_fetch::request;
    const call_options options{.version_max = last_offsets_version_by_name};
    CO_TRY_ASSIGN(const auto link, co_await kafka.link_to(coordinator));
    CO_TRY_ASSIGN(const std::int16_t version, link->apis().choose(request::info, options.version_max));
    if (version >= first_batched_offset_fetch) {
        request batch{.require_stable = stable_only};
        for (const std::string& group : groups) {
            batch.groups.push_back({.group_id = group, .topics = std::nullopt});
        }
        CO_TRY_ASSIGN(const auto reply, co_await link->send(batch, options));
        for (const auto& group : reply.groups) {
            found[group.group_id] = offsets_in(group.error_code, group.topics);
        }
        co_return {};
    }
    std::vector<connection::ticket> tickets(groups.size());
    for (std::size_t i = 0; i < groups.size(); ++i) {
        CO_TRY_ASSIGN(tickets[i], link->submit(request{.group_id = groups[i],
                                                       .topics = std::nullopt,
                                                       .require_stable = stable_only},
                                               options));
    }
    for (std::size_t i = 0; i < groups.size(); ++i) {
        CO_TRY_ASSIGN(const auto reply, co_await link->reply_to<request>(tickets[i]));
        found[groups[i]] = offsets_in(reply.error_code, reply.topics);
    }
    co_return {};
}

task<by_group<group_offsets>> fetch_share(cluster& kafka, node_id coordinator,
                                          std::vector<std::string> groups, bool stable_only) {
    by_group<group_offsets> found;
    const result<> asked = co_await fetch_from(kafka, coordinator, groups, stable_only, found);
    const error otherwise = asked ? error{error_kind::malformed, "the reply omits the group"} : asked.error();
    by_group<group_offsets> answers;
    for (const std::string& group : groups) {
        answers[group] = found.contains(group) ? std::move(found.at(group)) : fail(otherwise);
        if (!answers[group]) {
            kafka.forget_coordinator({coordinator_kind::group, group});
        }
    }
    co_return answers;
}

task<result<>> commit_one(cluster& kafka, const std::string& group, const group_offsets& offsets,
                          result<node_id> coordinator, int channel) {
    CO_TRY(coordinator);
    // The leader epoch stays at -1. The source's means nothing here, and a consumer that checked it could
    // conclude that the log was cut (KIP-320).
    wire::offset_commit::request request{.group_id = group};
    for (const auto& [which, committed] : offsets) {
        entry_for(request.topics, which.topic, &wire::offset_commit::request_topic::name)
            .partitions.push_back({.partition_index = which.partition,
                                   .committed_offset = committed.offset,
                                   .committed_metadata = committed.metadata});
    }
    const call_options options{.channel = channel, .version_max = last_offsets_version_by_name};
    CO_TRY_ASSIGN(const auto reply, co_await kafka.ask_node(*coordinator, std::move(request), options));
    for (const auto& topic : reply.topics) {
        for (const auto& partition : topic.partitions) {
            if (partition.error_code != error_code::none) {
                co_return fail(to_error(partition.error_code).within(topic.name));
            }
        }
    }
    co_return {};
}

}  // namespace

task<group_listing> list_consumer_groups(cluster& kafka) {
    std::vector<node_id> nodes;
    std::vector<task<result<wire::list_groups::response>>> calls;
    for (const auto& [node, place] : kafka.view().brokers) {
        nodes.push_back(node);
        calls.push_back(kafka.ask_node(node, wire::list_groups::request{}));
    }
    const auto replies = co_await when_all(kafka.env().loop, std::move(calls));

    group_listing listing;
    for (std::size_t i = 0; i < replies.size(); ++i) {
        if (!replies[i] || replies[i]->error_code != error_code::none) {
            listing.gap = replies[i] ? to_error(replies[i]->error_code) : replies[i].error();
            continue;
        }
        for (const auto& group : replies[i]->groups) {
            const std::string& protocol = group.protocol_type;
            if (protocol.empty() || protocol == "consumer" || protocol == "streams") {
                const std::string& state = group.group_state;
                listing.groups[group.group_id] = {!state.empty() && state != "Empty" && state != "Dead",
                                                  protocol == "streams"};
                kafka.note_coordinator({coordinator_kind::group, group.group_id}, nodes[i]);
            }
        }
    }
    co_return listing;
}

task<by_group<group_offsets>> fetch_group_offsets(cluster& kafka, std::vector<std::string> groups,
                                                  bool stable_only) {
    by_group<group_offsets> answers;
    std::map<node_id, std::vector<std::string>> shares;
    for (const auto& [group, node] :
         co_await kafka.find_coordinators(coordinator_kind::group, std::move(groups))) {
        if (node) {
            shares[*node].push_back(group);
        } else {
            answers[group] = fail(node.error());
        }
    }
    std::vector<task<by_group<group_offsets>>> calls;
    calls.reserve(shares.size());
    for (auto& [node, share] : shares) {
        calls.push_back(fetch_share(kafka, node, std::move(share), stable_only));
    }
    for (auto& share : co_await when_all(kafka.env().loop, std::move(calls))) {
        answers.merge(share);
    }
    co_return answers;
}

task<by_group<>> commit_group_offsets(cluster& kafka, std::map<std::string, group_offsets> offsets) {
    std::vector<std::string> groups;
    groups.reserve(offsets.size());
    for (const auto& [group, share] : offsets) {
        groups.push_back(group);
    }
    const auto coordinators = co_await kafka.find_coordinators(coordinator_kind::group, groups);
    std::vector<task<result<>>> calls;
    for (const auto& [group, share] : offsets) {
        const int channel = 1 + static_cast<int>(calls.size() % commit_channels);
        calls.push_back(commit_one(kafka, group, share, coordinators.at(group), channel));
    }
    const auto outcomes = co_await when_all(kafka.env().loop, std::move(calls));

    by_group<> answers;
    for (std::size_t i = 0; i < groups.size(); ++i) {
        answers[groups[i]] = outcomes[i];
        if (!outcomes[i] && !means_group_has_members(outcomes[i].error())) {
            kafka.forget_coordinator({coordinator_kind::group, groups[i]});
        }
    }
    co_return answers;
}

bool means_group_has_members(const error& refusal) {
    const error_code code = code_of(refusal);
    return code == error_code::unknown_member_id || code == error_code::rebalance_in_progress ||
           code == error_code::illegal_generation || code == error_code::stale_member_epoch;
}

}  // namespace ferry::kafka
