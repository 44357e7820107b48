#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/async/task_group.hpp"
#include "base/io/environment.hpp"
#include "broker/security/access/authorizer.hpp"

namespace ferry::broker {

enum class audit_kind : std::uint8_t { login_failed, denied, changed };

struct audit_event {
    audit_kind kind;
    identity who;
    std::string listener;
    std::string client_id;
    std::string request;
    std::string detail;

    friend auto operator<=>(const audit_event&, const audit_event&) = default;
};

struct audit_settings {
    bool enabled = false;
    std::string file;  // Empty: the process's log.
};

// Who was refused, and who changed what: one JSON object a line. Every change is recorded. A refusal that
// repeats within a period is counted, since clients retry many times a second.
class audit_log {
public:
    static constexpr duration period = 10s;
    // Different refusals in one period. The others are only counted.
    static constexpr std::size_t refusals_max = 1000;
    // Lines that wait for the file. More go to the process's log, as do those that the file does not take.
    static constexpr std::size_t unwritten_lines_max = 20'000;

    audit_log(environment& env, audit_settings settings);

    // Whether the file can be written.
    task<result<>> check();
    void record(audit_event event);
    // Writes what is still held back.
    task<> flush();

private:
    task<> end_period_later();
    void end_period();
    void emit(const audit_event& event, std::size_t count);
    task<> write_out();

    environment& env_;
    audit_settings settings_;
    std::map<audit_event, std::size_t> repeats_;
    std::map<audit_kind, std::size_t> unlisted_;
    std::vector<std::string> unwritten_;
    task_group waiting_;
    task_group writing_;
};

}  // namespace ferry::broker
