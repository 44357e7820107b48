// Appends to lane 0 of a stopped flow what many commits would have written, with the lanes' own encoder.
// Usage: age_journal HOST:PORT JOURNAL COMMITS
// In each commit, every tenth partition copies 1,000 records, and a marker follows them on the target.
#include <cstdio>

#include "base/async/combinators.hpp"
#include "base/system/system_environment.hpp"
#include "checkpoint/control_log.hpp"
#include "checkpoint/journal_reader.hpp"
#include "kafka/client/log_access.hpp"
#include "kafka/records/reencoder.hpp"

namespace ferry::checkpoint {
namespace {

constexpr std::int64_t records_per_commit = 1000;
constexpr std::int64_t commits_per_flush = 500;

journal_entry next_commit(const lane_state& state) {
    journal_entry entry;
    for (slot number = 0; number < state.partitions().size(); ++number) {
        if (const partition_record& record = state.partitions()[number]; record.source.partition % 10 == 0) {
            const target_offset first = record.target_end + (record.target_end.value > 0 ? 1 : 0);
            entry.progress[number] = {record.position + records_per_commit,
                                      {{record.position, first, records_per_commit}}};
        }
    }
    return entry;
}

task<result<>> age(environment& env, std::string_view broker, std::string topic, std::int64_t commits) {
    CO_TRY_ASSIGN(const address bootstrap, address::parse(broker));
    kafka::cluster target{env, {.alias = "target", .bootstrap = {bootstrap}}};
    const kafka::topic_partition journal{topic, journal_partition_of(0)};
    CO_TRY(co_await target.refresh({topic}));
    CO_TRY_ASSIGN(std::int64_t end, co_await kafka::list_offset(target, journal, kafka::latest_offset, {}));
    CO_TRY_ASSIGN(entry_chain chain, co_await journal_reader{target, journal}.load(end));

    // One transaction for each entry would take as long as the week that they stand for.
    kafka::codec_set codecs;
    kafka::reencoder packer{codecs};
    packer.begin({.bytes_max = 512 * kib});
    std::size_t bytes = 0;
    for (std::int64_t commit = 1; commit <= commits; ++commit) {
        sealed_entry sealed = chain.seal(next_commit(chain.state()), env.loop.wall_now());
        chain.apply({end, std::move(sealed.entry), sealed.size, sealed.has_snapshot});
        for (const shared_bytes& batch : sealed.batches) {
            CO_TRY(packer.add(*kafka::batch_view::parse(batch.view()), 0));
            bytes += batch.size();
            ++end;
        }
        if (commit % commits_per_flush == 0 || commit == commits) {
            for (const kafka::reencoded_batch& packed : packer.finish()) {
                CO_TRY(co_await kafka::append_batch(target, journal, packed.bytes));
            }
        }
    }
    std::puts(std::to_string(bytes).c_str());
    co_return {};
}

}  // namespace
}  // namespace ferry::checkpoint

int main(int count, char** arguments) {
    if (count != 4) {
        std::fputs("Usage: age_journal HOST:PORT JOURNAL COMMITS\n", stderr);
        return 2;
    }
    ferry::system_environment system;
    const auto aged =
        ferry::block_on(system.env().loop, ferry::checkpoint::age(system.env(), arguments[1], arguments[2],
                                                                  std::strtoll(arguments[3], nullptr, 10)));
    if (!aged) {
        std::fputs((aged.error().message + '\n').c_str(), stderr);
    }
    return aged ? 0 : 1;
}
