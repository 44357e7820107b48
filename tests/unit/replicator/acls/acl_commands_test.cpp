#include "replicator/check/acl_commands.hpp"

#include "replicator/check/needed_rights.hpp"
#include "tests/unit/replicator/config/load.hpp"

namespace ferry::test {
namespace {

using replicator::acl_purpose;
using replicator::name_range;
using testing::HasSubstr;

std::string script_for(std::string_view flow, acl_purpose purpose = acl_purpose::mirroring) {
    return acl_commands(load_flows({flow}).value(), purpose).value();
}

TEST(acl_commands, a_pattern_gets_the_narrowest_acl_that_covers_it) {
    EXPECT_THAT(
        replicator::ranges_of({"orders", "pay\\..*", "pay\\.cards", "log-[0-9]+", "x(ab|ac)", "a b"}),
        testing::UnorderedElementsAre(name_range{"orders"}, name_range{"pay.", true},
                                      name_range{"log-", true}, name_range{"xa", true}, name_range{"a b"}));
    EXPECT_THAT(replicator::ranges_of({"orders", "(?i)pay.*"}), testing::ElementsAre(name_range{"", true}));
}

TEST(acl_commands, the_copies_have_their_new_names) {
    const auto flow = load_flows({R"(from: a, to: b, topics: [old, 'prod\..*'],
        rename: [{from: old, to: new}, {from: 'prod\.(.*)', to: 'dr.\1'}])"});

    EXPECT_THAT(copies_of(flow.value().flows.at(0)),
                testing::UnorderedElementsAre(name_range{"a.new"}, name_range{"a.dr.", true},
                                              name_range{"a.prod.", true}));
}

TEST(acl_commands, a_feature_that_is_off_gets_no_right) {
    const std::string script =
        script_for("from: a, to: b, topics: [orders], sync_groups: false, delivery: at-least-once");

    EXPECT_THAT(
        script,
        HasSubstr(
            "--operation Read --operation DescribeConfigs --topic orders --resource-pattern-type literal"));
    for (const char* absent : {"--cluster", "--transactional-id", "'*'"}) {
        EXPECT_THAT(script, Not(HasSubstr(absent)));
    }
}

TEST(acl_commands, only_an_acl_fence_needs_the_cluster) {
    EXPECT_THAT(script_for("from: a, to: b", acl_purpose::failover),
                HasSubstr("--operation Alter --cluster"));
    EXPECT_THAT(script_for("from: a, to: b, fence: size", acl_purpose::failover),
                Not(HasSubstr("--cluster")));
}

TEST(acl_commands, names_stay_text_in_the_shell) {
    const std::string script =
        script_for(R"(from: a, to: b, topics: ['-x'], start: {group: "it's $HOME"}, sync_groups: false)");

    EXPECT_THAT(script, HasSubstr(R"(--group 'it'\''s $HOME')"));
    EXPECT_THAT(script, HasSubstr("--topic=-x"));
}

TEST(acl_commands, a_principal_that_the_brokers_derive_is_asked_for) {
    const auto with = [](std::string_view principal) {
        return acl_commands(
            load(fmt::format("clusters: {{a: {{bootstrap: 'a:1', sasl: {{mechanism: gssapi}}{}}}, "
                             "b: {{bootstrap: 'b:1'}}}}\nflows: [{{from: a, to: b}}]",
                             principal))
                .value(),
            acl_purpose::mirroring);
    };

    EXPECT_THAT(with(""), is_refused_with("clusters.a.principal: missing"));
    EXPECT_THAT(with(", principal: 'User:CN=a b'").value(), HasSubstr("--allow-principal 'User:CN=a b'"));
}

}  // namespace
}  // namespace ferry::test
