#include "cli/completion.hpp"

#include <algorithm>
#include <ranges>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

namespace ferry::cli {
namespace {

// Where the words before the cursor lead.
struct cursor_place {
    const CLI::App* command;
    const CLI::Option* awaits_value = nullptr;
    std::size_t positionals_given = 0;
};

const CLI::App* subcommand_named(const CLI::App& command, const std::string& name) {
    const auto found = command.get_subcommands([&](const CLI::App* each) { return each->check_name(name); });
    return found.empty() ? nullptr : found.front();
}

cursor_place follow_words(const CLI::App& program, const std::vector<std::string>& words) {
    cursor_place place{&program};
    for (const std::string& word : words) {
        if (place.awaits_value != nullptr) {
            // Bash makes three words of --name=value.
            place.awaits_value = word == "=" ? place.awaits_value : nullptr;
        } else if (word.starts_with('-')) {
            const CLI::Option* option = place.command->get_option_no_throw(word);
            place.awaits_value = option != nullptr && option->get_items_expected_max() > 0 ? option : nullptr;
        } else if (const CLI::App* subcommand = subcommand_named(*place.command, word)) {
            place = {subcommand};
        } else {
            ++place.positionals_given;
        }
    }
    return place;
}

std::string candidate_line(std::string_view word, std::string_view meaning, std::string_view typed) {
    const std::string_view first_line = meaning.substr(0, meaning.find('\n'));
    return word.starts_with(typed) ? fmt::format("{}\t{}\n", word, first_line) : "";
}

// Read from what --help shows for the value: FILE, DIR, `one|other`, or CLI11's `TEXT:{one,other}`.
std::string value_lines(const CLI::Option& option, std::string_view typed) {
    std::string shown = option.get_option_text().empty() ? option.get_type_name() : option.get_option_text();
    if (shown.contains("FILE")) {
        return ":files\n";
    }
    if (shown.contains("DIR")) {
        return ":folders\n";
    }
    std::ranges::replace_if(shown, [](char each) { return std::string_view{":{,}"}.contains(each); }, '|');
    std::string lines;
    for (const auto part : std::views::split(shown, '|')) {
        const std::string_view choice{part.begin(), part.end()};
        if (!choice.empty() && choice.front() >= 'a' && choice.front() <= 'z') {
            lines += candidate_line(choice, "", typed);
        }
    }
    return lines;
}

std::string option_lines(const CLI::App& command, std::string_view typed) {
    std::string lines;
    // An empty group hides an option from --help.
    for (const CLI::Option* option :
         command.get_options([](const CLI::Option* each) { return !each->get_group().empty(); })) {
        for (const std::string& name : option->get_lnames()) {
            lines += candidate_line("--" + name, option->get_description(), typed);
        }
    }
    return lines;
}

std::string argument_lines(const cursor_place& place, std::string_view typed) {
    std::string lines;
    for (const CLI::App* subcommand : place.command->get_subcommands({})) {
        lines += candidate_line(subcommand->get_name(), subcommand->get_description(), typed);
    }
    const auto positionals = place.command->get_options(&CLI::Option::get_positional);
    if (place.positionals_given < positionals.size()) {
        lines += value_lines(*positionals[place.positionals_given], typed);
    }
    return lines;
}

}  // namespace

std::string completions(const CLI::App& program, std::vector<std::string> words) {
    if (words.empty() || words.back() == "=") {
        words.emplace_back();
    }
    const std::string typed = std::move(words.back());
    words.pop_back();

    const cursor_place place = follow_words(program, words);
    if (place.awaits_value != nullptr) {
        return value_lines(*place.awaits_value, typed);
    }
    return typed.starts_with('-') ? option_lines(*place.command, typed) : argument_lines(place, typed);
}

}  // namespace ferry::cli
