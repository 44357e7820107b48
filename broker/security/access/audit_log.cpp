#include "broker/security/access/audit_log.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/async/cross_thread.hpp"
#include "base/log.hpp"
#include "base/text/quantities.hpp"

namespace ferry::broker {
namespace {

// Clients choose these texts.
constexpr std::size_t audit_client_id_bytes_max = 256;
constexpr std::size_t refusal_detail_bytes_max = 1024;

std::string_view name_of(audit_kind kind) {
    switch (kind) {
        case audit_kind::login_failed: return "login_failed";
        case audit_kind::denied: return "denied";
        case audit_kind::changed: return "changed";
    }
    std::unreachable();
}

// It is opened each time, so that it can be rotated by renaming it.
result<> append_to_audit_file(disk& files, const std::string& path, std::string_view text) {
    TRY_ASSIGN(const std::unique_ptr<file> opened, files.open(path, open_mode::create_if_missing));
    TRY_ASSIGN(const std::uint64_t end, opened->size());
    const byte_view bytes = as_bytes(text);
    if (result<> written = opened->write_at(end, {&bytes, 1}); !written) {
        std::ignore = opened->truncate(end);  // Half a line would spoil the next one.
        return written;
    }
    return opened->sync();
}

}  // namespace

audit_log::audit_log(environment& env, audit_settings settings)
    : env_{env}, settings_{std::move(settings)}, waiting_{env.loop}, writing_{env.loop} {}

task<result<>> audit_log::check() {
    if (settings_.file.empty()) {
        co_return {};
    }
    const result<> written = co_await run_blocking(env_.loop, [&files = env_.files, path = settings_.file] {
        return append_to_audit_file(files, path, "");
    });
    co_return written ? written : fail(written.error().within("audit_log"));
}

void audit_log::record(audit_event event) {
    if (!settings_.enabled) {
        return;
    }
    event.client_id = event.client_id.substr(0, audit_client_id_bytes_max);
    if (event.kind == audit_kind::changed) {
        return emit(event, 1);
    }
    event.detail = event.detail.substr(0, refusal_detail_bytes_max);
    if (repeats_.empty()) {
        waiting_.spawn(end_period_later());
    }
    if (const auto known = repeats_.find(event); known != repeats_.end()) {
        ++known->second;
    } else if (repeats_.size() < refusals_max) {
        emit(event, 1);
        repeats_.emplace(std::move(event), 0);
    } else {
        ++unlisted_[event.kind];
    }
}

task<> audit_log::flush() {
    end_period();
    co_await writing_.join();
}

task<> audit_log::end_period_later() {
    co_await env_.loop.sleep_for(period);
    end_period();
}

void audit_log::end_period() {
    for (const auto& [event, count] : std::exchange(repeats_, {})) {
        if (count > 0) {
            emit(event, count);
        }
    }
    for (const auto& [kind, count] : std::exchange(unlisted_, {})) {
        emit({.kind = kind, .who = {"", ""}, .detail = "others, too many to list"}, count);
    }
}

void audit_log::emit(const audit_event& event, std::size_t count) {
    const nlohmann::ordered_json fields{{"time", time_text(env_.loop.wall_now())},
                                        {"event", name_of(event.kind)},
                                        {"principal", event.who.principal},
                                        {"host", event.who.host},
                                        {"listener", event.listener},
                                        {"client_id", event.client_id},
                                        {"request", event.request},
                                        {"detail", event.detail},
                                        {"count", count}};
    std::string line = fields.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    if (settings_.file.empty() || unwritten_.size() >= unwritten_lines_max) {
        return log::info("audit: {}", line);
    }
    unwritten_.push_back(std::move(line));
    if (writing_.empty()) {
        writing_.spawn(write_out());
    }
}

task<> audit_log::write_out() {
    while (!unwritten_.empty()) {
        const std::vector<std::string> lines = std::exchange(unwritten_, {});
        const result<> written = co_await run_blocking(
            env_.loop,
            [&files = env_.files, path = settings_.file, text = fmt::format("{}\n", fmt::join(lines, "\n"))] {
                return append_to_audit_file(files, path, text);
            });
        if (!written) {
            log::error("the audit log cannot be written, so its lines follow here: {}",
                       written.error().message);
            for (const std::string& line : lines) {
                log::warning("audit: {}", line);
            }
        }
    }
}

}  // namespace ferry::broker
