#pragma once

#include <gmock/gmock.h>

#include "replicator/config/loader.hpp"
#include "tests/support/result_matchers.hpp"

namespace ferry::test {

// Every file exists, and the only variable is PASSWORD.
inline result<replicator::replicator_settings> load(std::string_view text,
                                                    const std::optional<std::string>& into = {}) {
    const config::surroundings around{
        [](const std::string& name) { return name == "PASSWORD" ? std::optional{"s3cret"} : std::nullopt; },
        [](const std::string&) { return ""; }};
    TRY_ASSIGN(const auto file, config::document::parse("etc/ferry.yaml", text, around));
    return replicator::read_settings(*file, into);
}

// Flows between the clusters a, b and c, from line 3 on. a2 is another alias of a.
inline result<replicator::replicator_settings> load_flows(std::initializer_list<std::string_view> flows,
                                                          const std::optional<std::string>& into = {}) {
    std::string text =
        "clusters: {a: {bootstrap: 'a:1'}, a2: {bootstrap: 'a:1'}, b: {bootstrap: 'b:1'}, c: {bootstrap: "
        "'c:1'}}\n"
        "flows:\n";
    for (const std::string_view flow : flows) {
        text += fmt::format("- {{{}}}\n", flow);
    }
    return load(text, into);
}

inline auto is_refused_with(const char* words) {
    return fails_with(error_kind::invalid, words);
}

}  // namespace ferry::test
