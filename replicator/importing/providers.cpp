#include "replicator/importing/providers.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text/words.hpp"

namespace ferry::replicator::importing {
namespace {

// The names that documentation and Strimzi use, for a worker whose own file is not given.
std::string usual_class_of(const std::string& alias) {
    static const std::map<std::string, std::string> classes{
        {"env", "EnvVarConfigProvider"},
        {"strimzienv", "EnvVarConfigProvider"},
        {"file", "FileConfigProvider"},
        {"strimzifile", "FileConfigProvider"},
        {"dir", "DirectoryConfigProvider"},
        {"directory", "DirectoryConfigProvider"},
        {"strimzidir", "DirectoryConfigProvider"},
        {"secrets", "KubernetesSecretConfigProvider"},
    };
    return classes.contains(alias) ? classes.at(alias) : "";
}

}  // namespace

std::string variable_reference(std::string_view words) {
    std::string name = upper_case(words);
    std::ranges::replace_if(name, [](unsigned char each) { return std::isalnum(each) == 0; }, '_');
    return fmt::format("${{env:{}}}", name);
}

std::string providers::secret_path(const std::string& secret, std::string_view key) {
    secrets_.insert(secret);
    return fmt::format("/etc/ferry/secrets/{}/{}", secret, key);
}

providers::translation providers::translate(std::string_view value) {
    translation done;
    for (std::size_t start = value.find("${"); start != std::string_view::npos; start = value.find("${")) {
        done.text += value.substr(0, start);
        value.remove_prefix(start + 2);
        const std::size_t end = value.find('}');
        const std::string reference =
            end == std::string_view::npos ? "" : translate_one(value.substr(0, end), done.guesses);
        done.text += reference.empty() ? "$${" : reference;
        value.remove_prefix(reference.empty() ? 0 : end + 1);
    }
    done.text += value;
    return done;
}

// Empty for plain text.
std::string providers::translate_one(std::string_view body, std::vector<std::string>& guesses) {
    std::string alias;
    std::string path;
    std::string key;
    if (RE2::FullMatch(std::string{body}, R"(([A-Za-z_]\w*)(:-.*)?)", &alias, &key)) {
        guesses.push_back(
            fmt::format("MirrorMaker 2 does not expand ${{{0}}}, so this is taken as a template's variable. "
                        "Set {0} in ferry's environment{1}",
                        alias, key.empty() ? "" : ": its default is dropped"));
        return fmt::format("${{env:{}}}", alias);
    }
    if (!RE2::FullMatch(std::string{body}, R"(([\w.-]+):(?:(.*):)?([^:]+))", &alias, &path, &key)) {
        return "";
    }
    const std::string declared = classes_.contains(alias) ? classes_.at(alias) : usual_class_of(alias);
    const std::string kind = declared.substr(declared.rfind('.') + 1);
    if (!classes_.contains(alias) && !kind.empty() && !alias.starts_with("strimzi")) {
        guesses.push_back(
            fmt::format("no config.providers here declares \"{}\", so it is taken as {}", alias, kind));
    }
    if (kind == "EnvVarConfigProvider") {
        return fmt::format("${{env:{}}}", key);
    }
    if (kind == "FileConfigProvider") {
        return fmt::format("${{properties:{}:{}}}", path, key);
    }
    if (kind == "DirectoryConfigProvider") {
        return fmt::format("${{file:{}/{}}}", path, key);
    }
    if (kind == "KubernetesSecretConfigProvider") {
        return fmt::format("${{file:{}}}", secret_path(path.substr(path.rfind('/') + 1), key));
    }
    std::string variable = variable_reference(body);
    guesses.push_back(
        fmt::format("ferry lacks the provider \"{}\", so the value must come from {}", alias, variable));
    return variable;
}

}  // namespace ferry::replicator::importing
