#include "replicator/importing/sheet.hpp"

#include <algorithm>

#include "base/text/quantities.hpp"
#include "base/text/words.hpp"

namespace ferry::replicator::importing {

void sheet::add(setting_map& into, const std::string& name, setting entry) {
    entry.name = name;
    setting*& place = into[name];
    if (place != nullptr) {
        place->idle_because = fmt::format("it is set again on line {}", entry.line);
    }
    place = &settings_.emplace_back(std::move(entry));
}

setting* sheet::imply(const setting& origin, std::string value) {
    return &settings_.emplace_back(setting{.file = origin.file,
                                           .line = origin.line,
                                           .key = origin.key,
                                           .value = std::move(value),
                                           .is_implied = true});
}

void sheet::note(std::string text) {
    if (std::ranges::count(notes_, text) == 0) {
        notes_.push_back(std::move(text));
    }
}

void sheet::refuse(std::string text) {
    if (std::ranges::count(refusals_, text) == 0) {
        refusals_.push_back(std::move(text));
    }
}

std::optional<std::string> key_reader::text(const std::string& name) const {
    if (!has(name)) {
        return std::nullopt;
    }
    setting& found = *settings_.at(name);
    found.is_used = true;
    if (found.is_implied) {
        return found.value;
    }
    if (found.value.contains(" #") || found.value.contains("\t#")) {
        note(name,
             "a # after a value is part of the value, for MirrorMaker 2 too. If it is a comment, give it a "
             "line of its own");
    }
    const providers::translation translated = sheet_->references().translate(trimmed(found.value));
    for (const std::string& guess : translated.guesses) {
        note(name, guess);
    }
    return translated.text;
}

bool key_reader::can_be_plain(const std::string& name) const {
    return config::expand_references(text(name).value_or(""), "", sheet_->around()).has_value();
}

std::optional<std::string> key_reader::plain(const std::string& name) const {
    const std::optional<std::string> written = text(name);
    if (!written) {
        return std::nullopt;
    }
    const result<std::string> value = config::expand_references(*written, "", sheet_->around());
    if (!value) {
        refuse(name,
               fmt::format(
                   "invalid: its value decides what is imported, but {}. Set that, or write the value itself",
                   value.error().message));
        return std::nullopt;
    }
    if (*value != *written) {
        note(name, "its reference is replaced by the present value");
    }
    return std::string{trimmed(*value)};
}

bool key_reader::flag(const std::string& name, bool otherwise) const {
    const std::optional<std::string> word = plain(name).transform(lower_case);
    if (word && word != "true" && word != "false") {
        refuse(name, "invalid: write true or false, with nothing after it");
    }
    return word ? word == "true" : otherwise;
}

std::optional<std::int64_t> key_reader::number(const std::string& name) const {
    const std::optional<std::string> digits = plain(name);
    if (!digits) {
        return std::nullopt;
    }
    const result<std::int64_t> value = parse_integer(*digits);
    if (!value) {
        refuse(name, "invalid: write a whole number, with nothing after it");
        return std::nullopt;
    }
    return *value;
}

void key_reader::note(const std::string& name, std::string_view words) const {
    if (has(name)) {
        sheet_->note(fmt::format("{}: {}", settings_.at(name)->place(), words));
    }
}

void key_reader::refuse(const std::string& name, std::string_view words) const {
    if (has(name)) {
        sheet_->refuse(fmt::format("{}: {}", settings_.at(name)->place(), words));
    }
}

void key_reader::refuse_plug_in(const std::string& name, std::string_view instead) const {
    refuse(name, fmt::format("ferry cannot run the Java plug-in {}. {}", text(name).value_or(""), instead));
}

void key_reader::leave_idle(const std::string& name, std::string reason) const {
    if (has(name)) {
        settings_.at(name)->is_used = false;
        settings_.at(name)->idle_because = std::move(reason);
    }
}

void declare_providers(const key_reader& keys) {
    for (const std::string& alias : comma_separated(keys.plain("config.providers").value_or(""))) {
        if (const auto class_name = keys.plain(fmt::format("config.providers.{}.class", alias))) {
            keys.owner().references().declare(alias, *class_name);
        }
    }
}

}  // namespace ferry::replicator::importing
