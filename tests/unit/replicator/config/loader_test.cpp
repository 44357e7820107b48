#include "replicator/config/effective_settings.hpp"
#include "tests/unit/replicator/config/load.hpp"

namespace ferry::test {
namespace {

using namespace replicator;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr auto every_key = R"(
clusters:
  east:
    bootstrap: ["k1:9093", "k2:9093"]
    tls: {ca: /ca.pem, certificate: /me.pem, key: /me.key, key_password: "${env:PASSWORD}", verify_hostname: false}
    sasl: {mechanism: scram-sha-512, username: ferry, password: "${env:PASSWORD}"}
    address_map: {"k1.internal:9092": "k1:9093"}
    client_id: mirror
    connect_timeout: 3s
    request_timeout: 1m
  west: {bootstrap: "w:9092", tls: true}
flows:
  - from: east
    to: west
    name: dr
    topics: [orders, "pay.*"]
    exclude_topics: [payroll]
    naming: same
    start: {time: 2025-03-01T08:30:00Z}
    delivery: at-least-once
    on_gap: halt
    lanes: 4
    journal_topic: dr-journal
    source_journals: [theirs]
    memory: 128MiB
    commit_interval: 250ms
    replication_factor: 3
    target_configs: {retention.ms: -1}
    exclude_configs: [segment.bytes]
control: {listen: "0.0.0.0:1"}
http: {listen: "[::]:2"}
)";

void expect_every_key(const replicator_settings& settings) {
    const flow_settings& flow = settings.flows.at(0);
    EXPECT_THAT(flow.source.bootstrap, ElementsAre(address{"k1", 9093}, address{"k2", 9093}));
    EXPECT_THAT(*flow.source.tls,
                testing::FieldsAre("/ca.pem", config::secret{}, "/me.pem", "/me.key",
                                   testing::Ne(config::secret{}), "", config::secret{}, false,
                                   config::secret{}, config::secret{}, config::secret{}));
    EXPECT_EQ(flow.source.sasl->mechanism, kafka::sasl_mechanism::scram_sha_512);
    EXPECT_EQ(flow.source.address_map.at({"k1.internal", 9092}).text(), "k1:9093");
    EXPECT_EQ(flow.source.client_id, "mirror");
    EXPECT_EQ(flow.source.connect_timeout, 3s);
    EXPECT_EQ(flow.source.request_timeout, 1min);
    EXPECT_TRUE(flow.target.tls->verify_hostname);
    EXPECT_EQ(flow.name, "dr");
    EXPECT_THAT(flow.topics, ElementsAre("orders", "pay.*"));
    EXPECT_THAT(flow.exclude_topics, ElementsAre("payroll"));
    EXPECT_EQ(flow.naming, topic_naming::same);
    EXPECT_EQ(to_millis(std::get<start_at_time>(flow.start).time), 1'740'817'800'000);
    EXPECT_EQ(flow.delivery, delivery_mode::at_least_once);
    EXPECT_EQ(flow.on_gap, gap_policy::halt);
    EXPECT_EQ(flow.lanes, 4);
    EXPECT_EQ(flow.journal_topic, "dr-journal");
    EXPECT_THAT(flow.source_journals, ElementsAre("theirs"));
    EXPECT_EQ(flow.memory_bytes, 128 * mib);
    EXPECT_EQ(flow.commit_interval, 250ms);
    EXPECT_EQ(flow.replication_factor, 3);
    EXPECT_EQ(flow.target_configs.at("retention.ms"), "-1");
    EXPECT_THAT(flow.exclude_configs, ElementsAre("segment.bytes"));
    EXPECT_EQ(settings.control_listen.text(), "0.0.0.0:1");
    EXPECT_EQ(settings.http_listen.text(), "[::]:2");
}

TEST(loader, every_key_reaches_its_setting) {
    const auto settings = load(every_key);
    ASSERT_THAT(settings, succeeds());
    expect_every_key(*settings);
    EXPECT_EQ(settings->flows[0].source.sasl->password.reveal().value(), "s3cret");
    EXPECT_THAT(settings->notices, testing::IsEmpty());
}

TEST(loader, the_effective_settings_load_again_and_hide_passwords) {
    const std::string text = effective_settings(load(every_key).value());
    EXPECT_THAT(text, Not(HasSubstr("s3cret")));
    const auto again = load(text);
    ASSERT_THAT(again, succeeds());
    expect_every_key(*again);
}

TEST(loader, from_and_to_are_enough) {
    const flow_settings flow = load_flows({"from: a, to: b"}).value().flows.at(0);
    EXPECT_EQ(flow.name, "a-to-b");
    EXPECT_EQ(flow.journal_topic, "__ferry.a-to-b");
    EXPECT_EQ(flow.delivery, delivery_mode::exactly_once);
    EXPECT_EQ(flow.exclude_topics, default_excluded_topics());
    EXPECT_TRUE(std::holds_alternative<start_earliest>(flow.start));
}

TEST(loader, a_wrong_flow_names_the_place_and_the_way_out) {
    for (const auto& [keys, words] : std::initializer_list<std::pair<const char*, const char*>>{
             {"topic: [x]", "ferry.yaml:3: flows[0].topic: unknown key; did you mean \"topics\"?"},
             {"topics: [x, '*']", "flows[0].topics[1]: \"*\" is not an RE2 pattern"},
             {"topics: 'x,y'", "give each pattern by itself"},
             {"topics: []", "would copy nothing"},
             {"delivery: exactly_once", "did you mean \"exactly-once\"?"},
             {"start: mirrormaker", "must be earliest, latest"},
             {"start: {time: 2025-01-01, group: g}", "either `time` or `group`"},
             {"name: 'a b'", "not a valid name"},
             {"transforms: [{maks: {fields: [x]}}]", "did you mean \"mask\"?"},
             {"transforms: [{mask: {field: [x]}}]", "did you mean \"fields\"?"},
             {"transforms: [{mask: {fields: ['items[0].x']}}]", "goes through lists by itself"},
             {"transforms: [{mask: {fields: [a..b]}}]", "like card.number"},
             {"transforms: [{mask: {fields: [x], topics: []}}]", "would apply to nothing"},
             {"transforms: [{hash: {fields: [x], key: short}}]", "16 bytes or more"},
             {"transforms: [{filter: {drop: {key: a, header: b}}}]", "needs one of"},
             {"transforms: [{codec: {to: lz4}, mask: {fields: [x]}}]", "each item is one transform"},
             {"dead_letters: {payload: true}", "nothing would go there"},
             {"schemas: true", "needs a `registry` for the cluster a"},
             {"target_configs: {compression.type: gzip}", "would then alter the records"},
             {"replication_factor: 1, target_configs: {min.insync.replicas: 2}", "above replication_factor"},
         }) {
        EXPECT_THAT(load_flows({fmt::format("from: a, to: b, {}", keys)}), is_refused_with(words));
    }
    EXPECT_THAT(load_flows({"from: a, to: bb"}),
                is_refused_with("\"bb\" is not in `clusters`; did you mean \"b\""));
}

TEST(loader, a_wrong_cluster_names_the_place_and_the_way_out) {
    for (const auto& [keys, words] : std::initializer_list<std::pair<const char*, const char*>>{
             {"bootstrap.servers: 'a:1'", "did you mean \"bootstrap\"?"},
             {"bootstrap: 'https://a:1'", "no scheme"},
             {"bootstrap: 'a:1', tls: {key: k.pem}", "clusters.a.tls.certificate: missing"},
             {"bootstrap: 'a:1', tls: null", "clusters.a.tls: has no value"},
             {"bootstrap: 'a:1', sasl: {mechanism: plain, username: u, password: ''}", "password: is empty"},
         }) {
        EXPECT_THAT(load(fmt::format("clusters: {{a: {{{}}}}}\nflows: [{{from: a, to: a}}]", keys)),
                    is_refused_with(words));
    }
}

TEST(loader, what_has_no_effect_is_said) {
    const auto notices = load_flows({"from: a, to: b, topics: ['pay*']"}).value().notices;
    EXPECT_THAT(notices, Contains("etc/ferry.yaml:1: clusters.c: ignored, since no flow uses it"));
    EXPECT_THAT(notices, Contains(HasSubstr("\"pay.*\" matches")));
}

TEST(loader, into_keeps_the_flows_of_one_target_and_the_journals_of_the_others) {
    const auto flows =
        load_flows({"from: a, to: b, journal_topic: kept", "from: b, to: c"}, "c").value().flows;
    ASSERT_EQ(flows.size(), 1);
    EXPECT_EQ(flows[0].name, "b-to-c");
    EXPECT_THAT(flows[0].source_journals, ElementsAre("kept"));
    EXPECT_THAT(load_flows({"from: a, to: b"}, "a"), is_refused_with("no flow goes to \"a\""));
}

TEST(loader, into_needs_no_secret_of_another_site) {
    constexpr auto text = R"(
clusters:
  a: {bootstrap: "a:1"}
  b: {bootstrap: "b:1"}
  c: {bootstrap: "c:1", sasl: {mechanism: plain, username: u, password: "${env:ELSEWHERE}"}}
flows: [{from: a, to: b}, {from: a, to: c}])";
    EXPECT_THAT(load(text, "b"), succeeds());
    EXPECT_THAT(load(text, "c"), is_refused_with("ELSEWHERE is not set"));
}

TEST(loader, the_short_form_gives_one_flow) {
    const flow_settings flow = settings_from({"east=a:1,b:2", "west=c:3", {"orders"}}).value().flows.at(0);
    EXPECT_EQ(flow.journal_topic, "__ferry.east-to-west");
    EXPECT_THAT(flow.source.bootstrap, ElementsAre(address{"a", 1}, address{"b", 2}));
    EXPECT_THAT(flow.topics, ElementsAre("orders"));
    EXPECT_THAT(settings_from({"a:1", "west=c:3"}),
                is_refused_with("--from: \"a:1\" is not ALIAS=HOST:PORT"));
    EXPECT_THAT(settings_from({"x=a:1", "x=c:3"}), is_refused_with("its own alias"));
    EXPECT_THAT(settings_from({"x=a:1", "y=a:1"}), is_refused_with("its own copies"));
}

}  // namespace
}  // namespace ferry::test
