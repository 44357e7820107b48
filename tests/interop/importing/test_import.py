"""`ferry import`, as people use it."""

import json
import re
import textwrap

import pytest
import yaml

from harness.apache.secured import PASSWORD, SUPERUSER
from harness.migration import IDENTITY, Successor, ferry_import
from harness.paths import ferry_binary
from harness.process import run
from harness.records import numbered

PROPERTIES = """\
clusters = east, west
east.bootstrap.servers = east-1.example.com:9092, east-2.example.com:9092
west.bootstrap.servers = west.example.com:9092
east->west.enabled = true
"""
SMT = "org.apache.kafka.connect.transforms."
SCRAM = "org.apache.kafka.common.security.scram.ScramLoginModule required"
LOGIN = "east.security.protocol = SASL_SSL\neast.sasl.mechanism = SCRAM-SHA-512\n"
CONNECTOR = {
    "connector.class": "org.apache.kafka.connect.mirror.MirrorSourceConnector",
    "source.cluster.alias": "east",
    "target.cluster.alias": "west",
    "source.cluster.bootstrap.servers": "east.example.com:9092",
    "target.cluster.bootstrap.servers": "west.example.com:9092",
    "topics": "orders, payments",
    "sync.topic.configs.enabled": "true",
}
RESOURCE = """\
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaMirrorMaker2
metadata:
  name: standby
spec:
  version: 3.9.0
  connectCluster: west
  clusters:
    - alias: east
      bootstrapServers: east.example.com:9093
      tls:
        trustedCertificates:
          - {secretName: east-ca, certificate: ca.crt}
          - {secretName: old-ca, pattern: "*.crt"}
      authentication:
        type: scram-sha-512
        username: mirror
        passwordSecret: {secretName: east-user, password: word}
    - alias: west
      bootstrapServers: west.example.com:9093
      tls: {}
      authentication:
        type: tls
        certificateAndKey: {secretName: west-user, certificate: user.crt, key: user.key}
      config:
        offset.storage.topic: progress
  mirrors:
    - sourceCluster: east
      targetCluster: west
      topicsPattern: orders.*
      groupsBlacklistPattern: test-.*
      sourceConnector:
        tasksMax: 4
        config:
          replication.factor: 3
      checkpointConnector:
        config:
          sync.group.offsets.enabled: true
"""
OWN = """\
clusters:
  east:
    bootstrap: ["east-1.example.com:9092", "east-2.example.com:9092"]
    tls: true
  west:
    bootstrap: ["west.example.com:9092"]
flows:
  - from: east
    to: west
    naming: same
    start: mirrormaker2
    topics: ["orders"]
"""


@pytest.fixture
def attempt(tmp_path):
    def import_texts(*texts, arguments=(), environment=None):
        files = [tmp_path / f"file{number}" for number in range(len(texts))]
        for file, text in zip(files, texts, strict=True):
            file.write_text(text)
        return ferry_import(*files, *arguments, environment=environment)

    return import_texts


def result(done):
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)


def test_each_key_is_reported_and_no_secret(attempt):
    more = f"""\
        tasks.max = 4
        east.topics = orders
        topics.exlude = test
        replication.factor = 2
        east->west.replication.factor = 3
        west->east.topics = orders
        west.ssl.truststore.password = hunter2
        east.sasl.jaas.config = {SCRAM} username="mirror" password="hunter2";
        hunter2hunter2hunter2hunter2
        """
    done = attempt(PROPERTIES + LOGIN + textwrap.dedent(more))

    fates = dict(re.findall(r"^\S+file0:\d+: (.+?): (.*)", done.stderr, re.M))
    assert len(fates) == 15
    assert fates["east.sasl.jaas.config"] == fates["east->west.replication.factor"] == "used"
    assert fates["tasks.max"] == "no effect: ferry shares out its work by `lanes`"
    assert fates["east.topics"] == "no effect: MirrorMaker 2 does not read it at this place either"
    assert fates["replication.factor"] == "no effect: east->west.replication.factor takes its place"
    assert fates["west->east.topics"] == "no effect: that flow is not enabled"
    assert fates["west.ssl.truststore.password"] == "no effect: the security.protocol of west is PLAINTEXT"
    assert fates["topics.exlude"] == "unknown, and ignored. Did you mean topics.exclude?"
    assert "hunter2" not in done.stderr
    assert result(done)["flows"][0]["replication_factor"] == 3


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (
            "replication.policy.class = com.example.Policy",
            "Java plug-in com.example.Policy. For unchanged names",
        ),
        ("topic.filter.class = com.example.Filter", "Write `topics`"),
        ("transforms = a\ntransforms.a.type = com.example.Mask", "Java plug-in com.example.Mask"),
        (
            f"transforms = a\ntransforms.a.type = {SMT}ReplaceField$Value\ntransforms.a.include = x",
            "`exclude`",
        ),
        (
            f"transforms = a\ntransforms.a.type = {SMT}RegexRouter\ntransforms.a.regex = e(.*)\n"
            "transforms.a.replacement = $1",
            "Start the pattern with east",
        ),
        ("value.converter = org.apache.kafka.connect.json.JsonConverter", "ByteArrayConverter"),
        (LOGIN + "east.sasl.jaas.config = com.example.Login required;", "Java plug-in com.example.Login"),
        ("topics = (?!test).*", "list them in the excludes"),
        ("groups = [a-z&&[^b]]+", "classes within a class"),
        ("topics = x{1,2}", "splits the list at every comma"),
        ("east->west.enabled = false", "Add a line such as `east->west.enabled = true`"),
        ("east->west.enabled = true # now", "write true or false"),
        ("east->west.enabled = ${UNSET_HERE}", "UNSET_HERE is not set"),
        ('clusters = "east, west"', "Values take no quotes"),
        ("topics\u00a0= orders", "no-break space"),
        ("west.bootstrap.servers =", "the cluster west has no address"),
        (r"east.ssl.truststore.location = C:\users", r"file0:5: \u must be followed"),
        (LOGIN + f'east.sasl.jaas.config = {SCRAM}\n username="a";', "must end in a backslash"),
    ],
)
def test_a_refusal_names_the_cause_and_what_to_write(attempt, line, words):
    done = attempt(PROPERTIES + line)

    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


@pytest.mark.parametrize(
    "lines",
    [
        f"replication.policy.class = {IDENTITY}",
        "replication.policy.class = io.strimzi.kafka.connect.mirror.IdentityReplicationPolicy",
        "replication.policy.class = com.amazonaws.kafka.samples.CustomMM2ReplicationPolicy",
        "replication.policy.separator =\nsource.cluster.alias =",
    ],
)
def test_every_way_to_ask_for_unchanged_names(attempt, lines):
    (flow,) = result(attempt(PROPERTIES + lines))["flows"]

    assert flow["naming"] == "same"
    assert [rule["from"] for rule in flow.get("rename", [])] == ["(.*heartbeats)"] * (IDENTITY in lines)


@pytest.mark.parametrize(
    ("written", "reference", "is_guess"),
    [
        ("${vars:WORD}", "${env:WORD}", False),
        ("${file:/etc/all.properties:word}", "${properties:/etc/all.properties:word}", True),
        ("${dir:/run/secrets:word}", "${file:/run/secrets/word}", True),
        ("${secrets:kafka/east-user:word}", "${file:/etc/ferry/secrets/east-user/word}", True),
        ("${vault:kafka/east:word}", "${env:VAULT_KAFKA_EAST_WORD}", True),
        ("a-${WORD}", "a-${env:WORD}", True),
        ("a${ b}", "a$${ b}", False),
    ],
)
def test_references_become_ours(attempt, written, reference, is_guess):
    declared = "config.providers = vars\nconfig.providers.vars.class = a.EnvVarConfigProvider\n"
    jaas = f'east.sasl.jaas.config = {SCRAM} username="mirror" password="{written}";'
    done = attempt(PROPERTIES + LOGIN + declared + jaas, environment={"WORD": "hunter2"})

    assert result(done)["clusters"]["east"]["sasl"]["password"] == reference
    assert bool(re.search(r"^note: .*jaas", done.stderr, re.M)) == is_guess


@pytest.mark.parametrize(
    ("lines", "sasl"),
    [
        (
            "sasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url=https://login.example.com/t\n"
            "sasl.jaas.config=a.OAuthBearerLoginModule required "
            'clientId="c" clientSecret="s" extension_pool="p";',
            {
                "mechanism": "oauthbearer",
                "token_url": "https://login.example.com/t",
                "client_id": "c",
                "client_secret": "s",
                "extensions": {"pool": "p"},
            },
        ),
        (
            'sasl.jaas.config=a.Krb5LoginModule required useKeyTab=true keyTab="/k" principal="m@R";\n'
            "sasl.kerberos.service.name=broker",
            {"mechanism": "gssapi", "service_name": "broker", "principal": "m@R", "keytab": "/k"},
        ),
        (
            'sasl.mechanism=AWS_MSK_IAM\nsasl.jaas.config=a.IAMLoginModule required awsProfileName="dr";',
            {"mechanism": "aws-msk-iam", "profile": "dr", "region": "${env:AWS_REGION}"},
        ),
        (
            "sasl.mechanism=PLAIN",
            {"mechanism": "plain", "username": "${env:EAST_USERNAME}", "password": "${env:EAST_PASSWORD}"},
        ),
    ],
)
def test_logins(attempt, lines, sasl):
    assert (
        result(attempt(f"{PROPERTIES}security.protocol=SASL_SSL\n{lines}"))["clusters"]["east"]["sasl"]
        == sasl
    )


def test_connectors_and_their_worker_make_one_flow(attempt):
    checkpoints = CONNECTOR | {"connector.class": "MirrorCheckpointConnector", "groups": "billing"}
    worker = "bootstrap.servers=west.example.com:9092\ngroup.id=pool\noffset.storage.topic=progress\n"

    done = attempt(json.dumps({"name": "copier", "config": CONNECTOR}), json.dumps([checkpoints]), worker)

    (flow,) = result(done)["flows"]
    assert (flow["topics"], flow["groups"]) == (["orders", "payments"], ["billing"])
    assert {"connector": "copier", "worker_group": "pool", "offsets_topic": "progress"}.items() <= flow[
        "mirrormaker2"
    ].items()
    assert "usual names" not in done.stderr
    assert "usual names" in attempt(json.dumps(CONNECTOR)).stderr


def test_a_resource_gets_its_secrets_from_the_chart(attempt):
    done = attempt(f"kind: ConfigMap\n---\n{RESOURCE}")

    config = result(done)
    east, west = config["clusters"].values()
    at = "${file:/etc/ferry/secrets"
    assert east["sasl"] == {
        "mechanism": "scram-sha-512",
        "username": "mirror",
        "password": f"{at}/east-user/word}}",
    }
    assert east["tls"] == {"ca_pem": f"{at}/east-ca/ca.crt}} {at}/old-ca/ca.crt}}"}
    assert west["tls"] == {
        "certificate_pem": f"{at}/west-user/user.crt}}",
        "key_pem": f"{at}/west-user/user.key}}",
    }
    (flow,) = config["flows"]
    assert (flow["topics"], flow["exclude_groups"], flow["commit_groups"]) == (
        ["orders.*"],
        ["test-.*"],
        True,
    )
    names = {
        "connector": "east->west.MirrorSourceConnector",
        "offsets_topic": "progress",
        "worker_group": "mirrormaker2-cluster",
    }
    assert names.items() <= flow["mirrormaker2"].items()
    assert "`secrets: [east-ca, east-user, old-ca, west-user]`" in done.stderr
    assert " 0 unknown" in done.stderr


def test_a_v1_resource_holds_its_clusters_in_place(attempt):
    resource = yaml.safe_load(RESOURCE)
    spec = resource["spec"]
    east, west = spec.pop("clusters")
    spec["target"] = west | {"config": {}, "offsetStorageTopic": "progress"}
    spec["mirrors"][0]["source"] = east

    assert result(attempt(json.dumps(resource))) == result(attempt(RESOURCE))


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be-unmarked": lambda text: text.encode("utf-16-be"),
    "tabs": lambda text: re.sub(r" = |(?<=:) ", lambda found: found[0].replace(" ", "\t"), text).encode(),
    "trailing-blanks": lambda text: text.replace("\n", " \t\n").encode(),
    "letter-case": lambda text: re.sub(
        r"true|same|\bmirrormaker2$|scram-sha-512", lambda found: found[0].title(), text, flags=re.M
    ).encode(),
    "one-string": lambda text: (
        text.replace('", "east-2', ", east-2").replace("[", "").replace("]", "").encode()
    ),
}
FORMATS = {
    "own": OWN,
    "properties": PROPERTIES,
    "connector": json.dumps(CONNECTOR, indent="\t"),
    "resource": RESOURCE,
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_means_the_same_however_it_is_saved(tmp_path, kind, saved):
    file = tmp_path / "config"

    def reading(content):
        file.write_bytes(content)
        return run(
            [ferry_binary(), *(["check", "--offline", "--config"] if kind == "own" else ["import"]), file]
        ).stdout

    assert reading(SAVED[saved](FORMATS[kind])) == reading(FORMATS[kind].encode())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OWN.replace("    to:", "\tto:"), "indented with a tab"),
        (RESOURCE.replace("  version:", "\tversion:"), "indented with a tab"),
        (OWN.replace('["orders"]', "orders, payments"), "give each pattern by itself"),
    ],
)
def test_what_is_ambiguous_names_its_cause(tmp_path, text, cause):
    (tmp_path / "config").write_text(text)

    assert (
        cause
        in run([ferry_binary(), "check", "--offline", "--config", tmp_path / "config"], check=False).stderr
    )


@pytest.mark.parametrize("stores", ["jks", "pem-in-the-file", "jaas-in-a-provider"])
def test_a_secured_file_runs_as_it_is(apache_kafka, apache_secured, unique, tmp_path, launch, stores):
    authority = apache_secured.authority
    identity = authority.issue(SUPERUSER)
    secrets = tmp_path / "secrets.properties"
    secrets.write_text(f'login = {SCRAM} \\\n username="{SUPERUSER}" password="{PASSWORD}";\nword = changeit')

    def one_line(file):
        return " ".join(file.read_text().split())

    trust = {"ssl.truststore.type": "PEM", "ssl.truststore.certificates": one_line(authority.certificate)}
    if stores == "jks":
        security = {
            "ssl.truststore.location": authority.trust_store("JKS", "changeit"),
            "ssl.keystore.location": identity.jks("changeit"),
            "ssl.keystore.password": f"${{file:{secrets}:word}}",
        }
    elif stores == "pem-in-the-file":
        security = trust | {
            "ssl.keystore.certificate.chain": one_line(identity.certificate),
            "ssl.keystore.key": one_line(identity.key),
        }
    else:
        security = trust | {
            "sasl.mechanism": "SCRAM-SHA-512",
            "sasl.jaas.config": f"${{file:{secrets}:login}}",
        }
    uses_sasl = "sasl.mechanism" in security
    security["security.protocol"] = "SASL_SSL" if uses_sasl else "SSL"
    security["bootstrap.servers"] = apache_secured.bootstrap_of("SASL_TLS" if uses_sasl else "MUTUAL_TLS")
    properties = {
        "clusters": f"{unique}, west",
        f"{unique}.bootstrap.servers": apache_kafka.bootstrap,
        **{f"west.{key}": value for key, value in security.items()},
        f"{unique}->west.enabled": "true",
        "topics": unique,
        "groups": unique,
        "emit.heartbeats.enabled": "false",
        "heartbeats.replication.enabled": "false",
    }
    apache_kafka.client.create_topic(unique)
    apache_kafka.client.produce(unique, numbered(10))

    launch(Successor(tmp_path, properties))

    assert apache_secured.client.read(f"{unique}.{unique}", at_least=10) == apache_kafka.client.read(unique)


def test_connects_own_transforms_are_mapped(attempt):
    more = rf"""
        transforms = mask, trim, stamp, clean, skip, route
        transforms.mask.type = {SMT}MaskField$Value
        transforms.mask.fields = ssn, a.b
        transforms.mask.replacement = xxx
        transforms.mask.predicate = people
        transforms.trim.type = {SMT}ReplaceField$Key
        transforms.trim.exclude = pin
        transforms.trim.renames = old:new
        transforms.stamp.type = {SMT}InsertHeader
        transforms.stamp.header = region
        transforms.stamp.value.literal = eu
        transforms.clean.type = {SMT}DropHeaders
        transforms.clean.headers = trace.id
        transforms.skip.type = {SMT}Filter
        transforms.skip.predicate = marked
        transforms.skip.negate = true
        transforms.route.type = {SMT}RegexRouter
        transforms.route.regex = east\\.raw-(.*)
        transforms.route.replacement = east.$1
        predicates = people, marked
        predicates.people.type = {SMT}predicates.TopicNameMatches
        predicates.people.pattern = east.people-.*
        predicates.marked.type = {SMT}predicates.HasHeaderKey
        predicates.marked.name = export
        """
    done = attempt(PROPERTIES + textwrap.dedent(more))

    (flow,) = result(done)["flows"]
    assert flow["transforms"] == [
        {"mask": {"topics": ["people-.*"], "fields": ["ssn", r"a\.b"], "with": "xxx"}},
        {"drop_fields": {"in": "key", "fields": ["pin"]}},
        {"rename_fields": {"in": "key", "fields": {"old": "new"}}},
        {"add_headers": {"headers": {"region": "eu"}}},
        {"drop_headers": {"headers": [r"trace\.id"]}},
        {"filter": {"keep": {"header": "export"}}},
    ]
    assert (flow["naming"], flow["rename"]) == ("prefix", [{"from": "raw-(.*)", "to": r"\1"}])
    assert "no effect" not in done.stderr
