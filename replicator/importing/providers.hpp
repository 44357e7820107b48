#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::replicator::importing {

// Turns the references of Kafka's config providers, and a template's variables, into ferry's.
class providers {
public:
    struct translation {
        std::string text;
        std::vector<std::string> guesses;
    };

    void declare(const std::string& alias, const std::string& class_name) { classes_[alias] = class_name; }
    translation translate(std::string_view value);

    // Where the chart mounts one key of a Kubernetes Secret.
    std::string secret_path(const std::string& secret, std::string_view key);
    [[nodiscard]] const std::set<std::string>& secrets() const { return secrets_; }

private:
    std::string translate_one(std::string_view body, std::vector<std::string>& guesses);

    std::map<std::string, std::string> classes_;
    std::set<std::string> secrets_;
};

// ${env:NAME}, with a name made of these words.
std::string variable_reference(std::string_view words);

}  // namespace ferry::replicator::importing
