#include "broker/partitions/log_upkeep.hpp"

#include "base/log.hpp"
#include "broker/log/log_check.hpp"
#include "broker/log/log_cleaner.hpp"

namespace ferry::broker {
namespace {

struct retention_check {
    std::shared_ptr<segment_log> log;
    log_config config;
    std::int64_t offset_end = 0;
    bool due = false;
};

}  // namespace

log_upkeep::log_upkeep(event_loop& loop, local_partitions& partitions, const configuration& configs,
                       space_guard& space)
    : loop_{loop}, partitions_{partitions}, configs_{configs}, space_{space}, tasks_{loop} {
    const auto every = [&configs](std::string_view name) {
        return [&configs, name] { return std::chrono::milliseconds{configs.number(name)}; };
    };
    tasks_.spawn(repeat(&log_upkeep::apply_retention, every("log.retention.check.interval.ms")));
    tasks_.spawn(repeat(&log_upkeep::compact, every("log.cleaner.backoff.ms")));
    tasks_.spawn(repeat(&log_upkeep::forget_producers, every("producer.id.expiration.check.interval.ms")));
    tasks_.spawn(repeat(&log_upkeep::write_checkpoints, [] { return checkpoint_interval; }));
    tasks_.spawn(check_stored(partitions_.with_data()));
}

task<> log_upkeep::repeat(chore work, std::function<duration()> interval) {
    while (true) {
        co_await loop_.sleep_for(interval());
        co_await (this->*work)();
    }
}

task<> log_upkeep::apply_retention() {
    const partition_list replicas = partitions_.with_data();
    std::vector<retention_check> checks;
    for (const auto& replica : replicas) {
        checks.push_back({replica->log(), replica->topic().config, replica->high_watermark()});
    }
    // Most logs have nothing to delete, so one trip to another thread asks them all.
    const std::int64_t now = now_ms();
    checks = co_await run_blocking(loop_, [all = std::move(checks), now]() mutable {
        for (retention_check& each : all) {
            each.due = each.log->has_expired(each.config, each.offset_end, now);
        }
        return std::move(all);
    });

    for (std::size_t i = 0; i < checks.size(); ++i) {
        if (!checks[i].due) {
            continue;
        }
        checks[i].config =
            replicas[i]->topic().config;  // It may have changed while the others took their time.
        const auto start = co_await run_blocking(loop_, [check = checks[i], now] {
            return check.log->apply_retention(check.config, check.offset_end, now);
        });
        if (start) {
            replicas[i]->note_start(*start);
        } else {
            co_await report(replicas[i], "retention", start.error());
        }
    }
}

task<> log_upkeep::compact() {
    for (const auto& replica : partitions_.with_data()) {
        if (!replica->topic().config.compact || damaged_.contains(replica->name())) {
            continue;
        }
        const cleaning_request request{replica->topic().config, replica->last_stable_offset(), now_ms(),
                                       static_cast<std::size_t>(configs_.number("max.decompressed.bytes"))};
        const result<bool> cleaned = co_await run_blocking(
            loop_, [log = replica->log(), request] { return log_cleaner::clean(*log, request); });
        if (!cleaned) {
            co_await report(replica, "compaction", cleaned.error());
        }
    }
}

task<> log_upkeep::write_checkpoints() {
    for (const auto& replica : partitions_.with_data()) {
        if (!replica->log()->needs_checkpoint() || space_.full()) {
            continue;
        }
        const result<> written =
            co_await run_blocking(loop_, [log = replica->log()] { return log->checkpoint(); });
        if (!written) {
            co_await report(replica, "a checkpoint", written.error());
        }
    }
}

task<> log_upkeep::forget_producers() {
    const std::int64_t cutoff_ms = now_ms() - configs_.number("producer.id.expiration.ms");
    std::vector<std::shared_ptr<segment_log>> logs;
    for (const auto& [name, topic] : partitions_.topics()) {
        for (const auto& replica : topic.partitions) {
            if (replica && !replica->producers().all().empty()) {
                replica->forget_producers_idle_since(cutoff_ms);
                logs.push_back(replica->log());
            }
        }
    }
    co_await run_blocking(loop_, [logs = std::move(logs), cutoff_ms] {
        for (const auto& each : logs) {
            each->forget_producers_idle_since(cutoff_ms);
        }
        return logs.size();
    });
}

task<> log_upkeep::check_stored(partition_list replicas) {
    std::vector<std::shared_ptr<log_check>> checks;
    for (const auto& replica : replicas) {
        checks.push_back(std::make_shared<log_check>(replica->log(), replica->high_watermark()));
    }
    for (std::size_t i = 0; i < checks.size(); ++i) {
        result<bool> more = true;
        while (more && *more) {
            const std::uint64_t before = checks[i]->bytes_checked();
            more = co_await run_blocking(loop_, [check = checks[i]] { return check->step(); });
            co_await loop_.sleep_for(check_pause * (checks[i]->bytes_checked() - before) /
                                     log_check::step_bytes);
        }
        if (!more) {
            co_await report(replicas[i], "the check of stored records", more.error());
        }
    }
}

task<> log_upkeep::report(std::shared_ptr<partition> replica, std::string_view work, error failure) {
    if (!replica->check_usable() || co_await space_.absorb(failure)) {
        co_return;
    }
    log::error("{}: {} failed: {}", replica->name().text(), work, failure.message);
    if (failure.kind == error_kind::malformed) {
        damaged_.insert(replica->name());
    }
}

}  // namespace ferry::broker
