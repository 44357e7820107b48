#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/config/references.hpp"
#include "replicator/importing/providers.hpp"
#include "replicator/importing/setting.hpp"

namespace ferry::replicator::importing {

// Every key of the imported files, and all that is to be said about them. No message quotes a value that may
// be a secret.
class sheet {
public:
    explicit sheet(config::surroundings around) : around_{std::move(around)} {}

    // A key that the map has already loses its place, as in Java.
    void add(setting_map& into, const std::string& name, setting entry);
    // A key that `origin` stands for. The value has ferry's references.
    setting* imply(const setting& origin, std::string value);

    // Each of these is said once.
    void note(std::string text);
    void refuse(std::string text);

    providers& references() { return references_; }
    [[nodiscard]] const config::surroundings& around() const { return around_; }
    [[nodiscard]] const std::deque<setting>& settings() const { return settings_; }
    [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
    [[nodiscard]] const std::vector<std::string>& refusals() const { return refusals_; }

private:
    config::surroundings around_;
    providers references_;
    std::deque<setting> settings_;
    std::vector<std::string> notes_;
    std::vector<std::string> refusals_;
};

// Reads values as Kafka does: trimmed, and booleans in any case. What it reads counts as used.
class key_reader {
public:
    key_reader(sheet& owner, setting_map settings) : sheet_{&owner}, settings_{std::move(settings)} {}

    [[nodiscard]] bool has(const std::string& name) const { return settings_.contains(name); }
    [[nodiscard]] const setting_map& settings() const { return settings_; }
    [[nodiscard]] sheet& owner() const { return *sheet_; }

    // With ferry's references in it.
    [[nodiscard]] std::optional<std::string> text(const std::string& name) const;
    // For a value that decides what is imported. Its references are looked up now.
    [[nodiscard]] std::optional<std::string> plain(const std::string& name) const;
    [[nodiscard]] bool can_be_plain(const std::string& name) const;
    [[nodiscard]] bool flag(const std::string& name, bool otherwise) const;
    [[nodiscard]] std::optional<std::int64_t> number(const std::string& name) const;

    // These do nothing if the key is absent.
    void note(const std::string& name, std::string_view words) const;
    void refuse(const std::string& name, std::string_view words) const;
    void refuse_plug_in(const std::string& name, std::string_view instead) const;
    void leave_idle(const std::string& name, std::string reason) const;

private:
    sheet* sheet_;
    setting_map settings_;
};

// Takes in config.providers and their classes.
void declare_providers(const key_reader& keys);

}  // namespace ferry::replicator::importing
