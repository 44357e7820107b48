#include "tests/simulation/checker/history.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <sstream>

namespace ferry::simulation {
namespace {

struct kind_format {
    std::string_view name;
    std::string_view required;  // Without them a check would pass in silence.
};

// In the order of event_kind.
constexpr auto kind_formats = std::to_array<kind_format>({
    {"send", "client log record"},
    {"end", "transaction"},
    {"poll", "client log record offset"},
    {"commit", "group log offset"},
    {"offset", "group log"},
    {"resume", "client log"},
    {"stored", "log record offset"},
    {"replica", "client log record offset"},
    {"route", "log copy"},
    {"deleted", "log end"},
    {"cut", "log offset end"},
    {"gated", "group"},
    {"fault", "what"},
    {"calm", ""},
    {"operation", "what"},
    {"fenced", "log"},
    {"promoted", "copy offset end what"},
    {"stranded", "log offset end"},
    {"gap", "log offset end"},
    {"lag", "log copy end"},
    {"await", "what"},
});
constexpr auto outcome_names = std::to_array<std::string_view>({"ok", "failed", "unknown"});

template <class T>
struct event_field {
    std::string_view name;
    T event::* member;
};

constexpr auto word_fields = std::to_array<event_field<std::string>>({
    {"client", &event::client},
    {"group", &event::group},
    {"log", &event::log},
    {"copy", &event::copy},
    {"record", &event::record},
    {"content", &event::content},
    {"key", &event::key},
    {"transaction", &event::transaction},
    {"what", &event::what},
});
constexpr auto number_fields = std::to_array<event_field<std::int64_t>>({
    {"offset", &event::offset},
    {"end", &event::end},
    {"began", &event::began},
    {"asked", &event::asked},
});

result<std::int64_t> parse_number(std::string_view text) {
    std::int64_t number = 0;
    const auto [rest, problem] = std::from_chars(text.begin(), text.end(), number);
    if (problem != std::errc{} || rest != text.end()) {
        return fail(error_kind::malformed, "\"{}\" is not a whole number", text);
    }
    return number;
}

result<> set_field(event& seen, std::string_view word) {
    if (const auto* outcome = std::ranges::find(outcome_names, word); outcome != outcome_names.end()) {
        seen.outcome = static_cast<call_outcome>(outcome - outcome_names.begin());
        return {};
    }
    for (const auto& [name, member] : word_fields) {
        if (word.starts_with(std::string{name} + '=')) {
            seen.*member = word.substr(name.size() + 1);
            return {};
        }
    }
    for (const auto& [name, member] : number_fields) {
        if (word.starts_with(std::string{name} + '=')) {
            TRY_ASSIGN(seen.*member, parse_number(word.substr(name.size() + 1)));
            return {};
        }
    }
    return fail(error_kind::malformed, "\"{}\" is neither an outcome nor a known FIELD=VALUE", word);
}

result<event> parse_event(const std::string& line) {
    std::istringstream words{line};
    std::string time;
    std::string name;
    words >> time >> name;
    const auto* format = std::ranges::find(kind_formats, name, &kind_format::name);
    if (format == kind_formats.end()) {
        return fail(error_kind::malformed, "\"{}\" is no kind of event", name);
    }
    event seen{.kind = static_cast<event_kind>(format - kind_formats.begin())};
    TRY_ASSIGN(seen.time, parse_number(time));
    seen.began = seen.time;
    for (std::string word; words >> word;) {
        TRY(set_field(seen, word));
    }
    const std::string given = line_of(seen);
    std::istringstream required{std::string{format->required}};
    for (std::string field; required >> field;) {
        if (!given.contains(' ' + field + '=')) {
            return fail(error_kind::malformed, "{} needs {}=", name, field);
        }
    }
    return seen;
}

}  // namespace

std::string line_of(const event& seen) {
    std::string line = fmt::format("{} {}", seen.time, kind_formats.at(std::to_underlying(seen.kind)).name);
    if (seen.outcome != call_outcome::ok) {
        line += fmt::format(" {}", outcome_names.at(std::to_underlying(seen.outcome)));
    }
    for (const auto& [name, member] : word_fields) {
        if (!(seen.*member).empty()) {
            line += fmt::format(" {}={}", name, seen.*member);
        }
    }
    for (const auto& [name, member] : number_fields) {
        if (seen.*member != (member == &event::began ? seen.time : -1)) {
            line += fmt::format(" {}={}", name, seen.*member);
        }
    }
    return line;
}

std::string text_of(const history& events) {
    std::string text;
    for (const event& seen : events) {
        text += line_of(seen) + '\n';
    }
    return text;
}

result<history> parse_history(std::string_view text) {
    history events;
    std::istringstream lines{std::string{text}};
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
        ++number;
        const std::size_t first = line.find_first_not_of(' ');
        if (first == std::string::npos || line[first] == '#') {
            continue;
        }
        result<event> seen = parse_event(line);
        if (seen && !events.empty() && seen->time < events.back().time) {
            seen = fail(error_kind::malformed, "the time goes back. Sort the lines by it");
        }
        if (!seen) {
            return fail(seen.error().within(fmt::format("line {}", number)));
        }
        events.push_back(*std::move(seen));
    }
    return events;
}

std::string digest_of(std::string_view bytes) {
    std::uint64_t hash = 0xcbf2'9ce4'8422'2325;
    for (const char byte : bytes) {
        hash = (hash ^ static_cast<std::uint8_t>(byte)) * 0x100'0000'01b3;
    }
    return fmt::format("{:016x}", hash);
}

}  // namespace ferry::simulation
