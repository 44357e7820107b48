#include "broker/metadata/config_catalog.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/text/nearest.hpp"
#include "broker/log/small_files.hpp"
#include "broker/metadata/config_tables.hpp"

namespace ferry::broker {
namespace {

// The defaults of topics can change while the broker runs, as in Kafka.
std::vector<config_definition> all_broker_configs() {
    std::vector<config_definition> all{broker_configs().begin(), broker_configs().end()};
    for (config_definition& each : all) {
        each.dynamic = each.name == "producer.id.expiration.ms" || each.name == "log.cleaner.backoff.ms" ||
                       each.name.ends_with(".throttled.rate") || each.name.ends_with(".per.second");
    }
    for (config_definition each : topic_configs()) {
        if (!each.broker_name.empty()) {
            each.name = std::exchange(each.broker_name, {});
            each.dynamic = true;
            all.push_back(each);
        }
    }
    std::ranges::sort(all, {}, &config_definition::name);
    return all;
}

std::string_view trimmed(std::string_view text) {
    const std::size_t first = text.find_first_not_of(" \t");
    return first == std::string_view::npos ? ""
                                           : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

std::string in_lower_case(std::string_view text) {
    std::string lower{text};
    std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return lower;
}

std::optional<double> parse_real(std::string_view text) {
    double number = 0;
    const auto [end, problem] = std::from_chars(text.begin(), text.end(), number);
    return problem == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

// What the value should have been, or nothing if it is fine.
std::optional<std::string> expectation(const config_definition& config, std::string_view value) {
    auto [minimum, maximum] = config.range;
    const auto is_choice = [&](std::string_view word) {
        const std::vector<std::string> choices = config_list(config.choices);
        return choices.empty() || std::ranges::count(choices, word) > 0;
    };
    const auto unless = [](bool fine, std::string expected) {
        return fine ? std::nullopt : std::optional{std::move(expected)};
    };

    switch (config.type) {
        case config_type::boolean: {
            const std::string word = in_lower_case(value);
            return unless((word == "true" || word == "false") && is_choice(word),
                          std::string{config.choices.empty() ? "true or false" : config.choices});
        }
        case config_type::string: return unless(is_choice(value), fmt::format("one of {}", config.choices));
        case config_type::list:
            return unless(std::ranges::all_of(config_list(value), is_choice),
                          fmt::format("a list of {}", config.choices));
        case config_type::real: {
            const auto number = parse_real(value);
            return unless(
                number && *number >= static_cast<double>(minimum) && *number <= static_cast<double>(maximum),
                fmt::format("a number from {} to {}", minimum, maximum));
        }
        case config_type::int16:
        case config_type::int32:
            minimum = std::max<std::int64_t>(minimum, INT32_MIN);
            maximum = std::min<std::int64_t>(maximum, INT32_MAX);
            break;
        case config_type::int64: break;
    }
    const auto number = parse_whole_number(value);
    return unless(number && *number >= minimum && *number <= maximum,
                  fmt::format("a whole number from {} to {}", minimum, maximum));
}

}  // namespace

std::span<const config_definition> config_definitions(resource_kind kind) {
    static const std::vector<config_definition> of_brokers = all_broker_configs();
    switch (kind) {
        case resource_kind::topic: return topic_configs();
        case resource_kind::group: return group_configs();
        case resource_kind::broker: return of_brokers;
    }
    return {};
}

const config_definition* find_config(resource_kind kind, std::string_view name) {
    const auto all = config_definitions(kind);
    const auto found = std::ranges::lower_bound(all, name, {}, &config_definition::name);
    return found != all.end() && found->name == name ? &*found : nullptr;
}

outcome<> check_config(resource_kind kind, std::string_view name, std::string_view value) {
    constexpr std::size_t quoted_bytes_max = 100;
    const config_definition* config = find_config(kind, name);
    if (config == nullptr) {
        std::vector<std::string> names;
        for (const config_definition& each : config_definitions(kind)) {
            names.emplace_back(each.name);
        }
        name = name.substr(0, quoted_bytes_max);
        return refuse(error_code::invalid_config, "Unknown config {}; {}", name, suggestion(name, names));
    }
    if (const auto expected = expectation(*config, trimmed(value))) {
        return refuse(error_code::invalid_config, "Invalid value {} for configuration {}: it must be {}",
                      value.substr(0, quoted_bytes_max), name, *expected);
    }
    return {};
}

std::int64_t config_number(std::string_view value) {
    return parse_whole_number(trimmed(value)).value();
}

double config_real(std::string_view value) {
    return parse_real(trimmed(value)).value();
}

bool config_flag(std::string_view value) {
    return in_lower_case(trimmed(value)) == "true";
}

std::vector<std::string> config_list(std::string_view value) {
    std::vector<std::string> items;
    while (!trimmed(value).empty()) {
        const std::string_view item = value.substr(0, value.find(','));
        items.emplace_back(trimmed(item));
        value.remove_prefix(std::min(item.size() + 1, value.size()));
    }
    return items;
}

}  // namespace ferry::broker
