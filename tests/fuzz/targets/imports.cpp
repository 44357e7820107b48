// MirrorMaker 2's files, with properties, JAAS and references in them, and the records of its worker.
#include "base/config/yaml_tree.hpp"
#include "base/invariant.hpp"
#include "checkpoint/mirror_maker/formats.hpp"
#include "replicator/importing/importer.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace ferry::fuzz {

bool run_imports(byte_view input) {
    const std::string text{as_text(input)};
    const auto progress = checkpoint::mirror_maker::read_progress({"c", "a"}, {text, text});
    checkpoint::mirror_maker::task_assignment tasks{"c"};
    tasks.apply({"task-c-0", text});

    const config::surroundings nothing{
        [](const std::string& /*name*/) { return std::nullopt; },
        [](const std::string& /*path*/) { return fail(error_kind::not_found, "there are no files"); }};
    const auto done = replicator::importing::import_files({{"input", text}}, {.around = nothing});
    INVARIANT(!done || config::parse_yaml(done->configuration), "what is imported is YAML");
    return done || progress || !tasks.topics().empty();
}

seed_list import_seeds() {
    return {
        R"(clusters = a, b
a.bootstrap.servers = a:1
b.bootstrap.servers : ${env:B}
a->b.enabled true
a->b.topics = x\\..*, \
  \u0079[0-9]{2}
security.protocol = SASL_SSL
sasl.mechanism = PLAIN
sasl.jaas.config = PlainLoginModule required /* c */ username="u\\101" password='${file:/p:k}';
)",
        R"({"name": "c", "config": {"connector.class": "MirrorSourceConnector", "source.cluster.alias": "a",
"source.cluster.bootstrap.servers": "a:1", "target.cluster.bootstrap.servers": "b:1", "topics.blacklist": "x"}})",
        R"(kind: KafkaMirrorMaker2
spec:
  target: {alias: b, bootstrapServers: "b:1", authentication: {type: oauth, clientId: c}}
  mirrors:
    - source: {alias: a, bootstrapServers: "a:1", tls: {trustedCertificates: [{secretName: s, pattern: "*"}]}}
      sourceConnector: {config: {replication.policy.separator: _}}
)",
        R"(["c",{"cluster":"a","partition":0,"topic":"t"}])",
        R"({"properties":{"task.assigned.partitions":"t-0,u-1"}})",
    };
}

}  // namespace ferry::fuzz
