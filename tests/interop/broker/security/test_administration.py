"""What an operator sets: it takes effect, is audited, and outlasts a restart."""

import json
import time
from contextlib import closing

import pytest
from confluent_kafka import KafkaError, KafkaException, TopicPartition, admin

from harness.client import results
from harness.frames import MESSAGES
from harness.guarded import SUPERUSER
from harness.logins import SaslConnection, bearer_message, by_password, client_of, plain_message
from harness.paths import ferry_binary
from harness.process import run
from harness.records import numbered
from harness.waiting import wait_for

RATE = 100_000
SHORT_WINDOW = {"quota.window.num": 2}  # A burst is one second's worth.


@pytest.fixture
def log_in(stack):
    def connect(cluster, user):
        connection = stack.enter_context(closing(SaslConnection(cluster)))
        assert connection.log_in("OAUTHBEARER", bearer_message(cluster.tokens.token(user))).error_code == 0
        return connection

    return connect


def set_quota(connection, user, key, value):
    kind = MESSAGES["AlterClientQuotasRequest"].EntryData
    entity = kind.EntityData(entity_type="user", entity_name=user)
    entry = kind(entity=[entity], ops=[kind.OpData(key=key, value=value)])
    assert connection.ask("AlterClientQuotas", 1, entries=[entry]).entries[0].error_code == 0


def fetch(connection, topic):
    kind = MESSAGES["FetchRequest"].FetchTopic
    wanted = kind(topic=topic, partitions=[kind.FetchPartition(partition_max_bytes=1 << 20)])
    return connection.ask("Fetch", 11, topics=[wanted])


def test_acls_users_and_quotas_outlast_a_crash(start_secured, log_in):
    cluster = start_secured()
    for user in "ann", "gone":
        cluster.add_user(user)
    cluster.allow("ann", "topic", "orders", "all")
    cluster.deny("ann", "topic", "orders", "write")
    cluster.lift_denials("ann")
    cluster.deny("ann", "topic", "orders-secret", "all")
    deletion = admin.UserScramCredentialDeletion("gone", admin.ScramMechanism.SCRAM_SHA_512)
    results(cluster.client.admin.alter_user_scram_credentials([deletion]))
    set_quota(log_in(cluster, SUPERUSER), "ann", "request_percentage", 87.5)

    cluster.nodes[0].kill()
    cluster.start()

    ann = client_of(cluster, "SASL", by_password("ann"))
    ann.produce("orders", numbered(1))
    with pytest.raises(KafkaException, match="TOPIC_AUTHORIZATION_FAILED"):
        ann.create_topic("orders-secret")
    (gone,) = results(cluster.client.admin.describe_user_scram_credentials(["gone"]))
    assert [each.mechanism for each in gone.scram_credential_infos] == [admin.ScramMechanism.SCRAM_SHA_256]
    (quota,) = log_in(cluster, SUPERUSER).ask("DescribeClientQuotas", 1, components=[]).entries
    assert (quota.entity[0].entity_name, quota.values[0].value) == ("ann", 87.5)


def test_a_revoked_right_stops_a_running_consumer(ferry_secured, unique):
    ferry_secured.add_user(unique)
    ferry_secured.allow(unique, "topic", unique, "read")
    ferry_secured.allow(unique, "group", unique, "read")
    ferry_secured.client.produce(unique, numbered(1))
    with closing(
        client_of(ferry_secured, "SASL", by_password(unique)).consumer({"group.id": unique})
    ) as consumer:
        consumer.assign([TopicPartition(unique, 0, 0)])
        assert not wait_for(lambda: consumer.consume(1, 0.1), "a record")[0].error()

        ferry_secured.deny(unique, "topic", unique, "read")
        ferry_secured.client.produce(unique, numbered(1))

        (message,) = wait_for(lambda: consumer.consume(1, 0.1), "an error")
        assert message.error().code() == KafkaError.TOPIC_AUTHORIZATION_FAILED


def test_asking_for_a_topic_creates_it_only_with_the_right(ferry_secured, unique, log_in):
    wanted = [MESSAGES["MetadataRequest"].MetadataRequestTopic(name=unique)]
    for right, code in ("describe", KafkaError.TOPIC_AUTHORIZATION_FAILED), ("create", 0):
        ferry_secured.allow(unique, "topic", unique, right)
        assert log_in(ferry_secured, unique).ask("Metadata", 4, topics=wanted).topics[0].error_code == code
        assert (unique in ferry_secured.client.topics()) == (code == 0)


def test_a_topic_can_be_open_until_its_first_acl(start_secured, log_in):
    cluster = start_secured(acls={"allow_everyone_if_no_acl_found": True})
    cluster.client.create_topic("orders")
    ann = log_in(cluster, "ann")
    assert fetch(ann, "orders").responses[0].partitions[0].error_code == 0
    cluster.deny("bob", "topic", "ord", "write")
    assert fetch(ann, "orders").responses[0].partitions[0].error_code == KafkaError.TOPIC_AUTHORIZATION_FAILED


def test_the_audit_log_has_each_change_and_counts_repeated_denials(start_secured, log_in):
    cluster = start_secured()
    root = client_of(cluster, "SASL", by_password(SUPERUSER) | {"client.id": 'line\n"break'})
    root.create_topic("orders")
    root.grow_topic("orders", 2)
    root.set_configs("orders", {"retention.ms": 60_000})
    root.produce("orders", numbered(2))
    root.delete_records("orders", 1)
    root.commit_offsets("billing", "orders", {0: 1})
    results(root.admin.delete_consumer_groups(["billing"]))
    cluster.deny("ann", "topic", "ord", "read")
    ann = log_in(cluster, "ann")
    for _ in range(50):
        fetch(ann, "orders")
    cluster.lift_denials("ann")
    set_quota(log_in(cluster, SUPERUSER), None, "producer_byte_rate", 1000)
    root.delete_topic("orders")
    cluster.nodes[0].stop()

    changes = cluster.audited("changed")
    assert [each["detail"] for each in changes] == [
        "set the SCRAM-SHA-256 password of root",
        "set the SCRAM-SHA-512 password of root",
        "created topic orders with 1 partitions and the configs []",
        "grew topic orders to 2 partitions",
        "set the configs of Topic:orders to [retention.ms=60000]",
        "deleted the records of orders-0 before offset 1",
        "deleted group billing",
        "added ACL: deny User:ann from * to Read Topic:prefixed:ord",
        "removed ACL: deny User:ann from * to Read Topic:prefixed:ord",
        "changed the quotas of user=<default>: producer_byte_rate=1000",
        "deleted topic orders",
    ]
    who = {"principal": "User:root", "host": "127.0.0.1", "listener": "SASL", "client_id": 'line\n"break'}
    assert changes[-1].items() >= (who | {"request": "delete_topics"}).items()
    denials = cluster.audited("denied")
    assert {(each["principal"], each["detail"]) for each in denials} == {("User:ann", "Read on Topic:orders")}
    assert len(denials) < sum(each["count"] for each in denials) == 50


def test_byte_rates_slow_their_user_down_and_lose_nothing(start_secured, log_in):
    cluster = start_secured(configs=SHORT_WINDOW)
    cluster.add_user("ann")
    cluster.allow_all("ann", "orders", "judge")
    for key in "producer_byte_rate", "consumer_byte_rate":
        set_quota(log_in(cluster, SUPERUSER), "ann", key, RATE)
    pauses = []
    ann = client_of(cluster, "SASL", by_password("ann") | {"throttle_cb": pauses.append})
    records = numbered(300, size=1000)

    for work in lambda: ann.produce("orders", records, {"batch.size": 10_000}), lambda: ann.read("orders"):
        pauses.clear()
        began = time.monotonic()
        work()
        # Three seconds' worth, less the burst and the last request, which may overdraw by as much again.
        assert time.monotonic() - began > 0.9
        assert any(each.throttle_time > 0 for each in pauses)

    assert len(cluster.client.read("orders")) == len(records)
    assert fetch(log_in(cluster, SUPERUSER), "orders").throttle_time_ms == 0


def test_a_new_connection_does_not_escape_a_quota(start_secured, log_in):
    cluster = start_secured(configs=SHORT_WINDOW)
    cluster.client.produce("orders", numbered(100, size=1000))
    set_quota(log_in(cluster, SUPERUSER), SUPERUSER, "consumer_byte_rate", 10)

    first, second = (fetch(log_in(cluster, SUPERUSER), "orders") for _ in range(2))

    assert first.responses[0].partitions[0].records
    assert first.throttle_time_ms > 100_000
    assert (second.responses, second.throttle_time_ms > 100_000) == ([], True)


def test_a_client_that_ignores_its_request_quota_is_made_to_wait(start_secured, log_in):
    cluster = start_secured(configs=SHORT_WINDOW)
    set_quota(log_in(cluster, SUPERUSER), "ann", "request_percentage", 0.000001)
    ann = log_in(cluster, "ann")

    began = time.monotonic()
    pauses = [ann.ask("Metadata", 4, topics=[]).throttle_time_ms for _ in range(2)]

    assert all(0 < each <= 1000 for each in pauses)  # One window at most.
    assert time.monotonic() - began > 0.99


def test_a_password_file_is_read_again(start_secured, tmp_path):
    secret = tmp_path / "ann"
    secret.write_text("first\n")
    cluster = start_secured(users={"ann": f"${{file:{secret}}}"})
    secret.write_text("second\n")
    for password, code in ("first", 58), ("second", 0):
        with closing(SaslConnection(cluster)) as connection:
            assert connection.log_in("PLAIN", plain_message("ann", password)).error_code == code


def listener(**fields):
    return {"listeners": {"a": {"listen": "127.0.0.1:0", **fields}}}


@pytest.mark.parametrize(
    ("settings", "hint"),
    [
        (listener() | {"listen": "127.0.0.1:0"}, "would open a port without TLS or SASL"),
        ({"listeners": {}}, "name at least one"),
        (listener(listen="0.0.0.0:0"), "that listener's `advertise`"),
        (listener(sasl={}), "sasl.mechanisms: missing"),
        (listener(sasl=None), "has no value"),
        (listener(sasl={"mechanisms": ["plain"]}), "needs the section `users`"),
        (listener(tls={}), "needs `certificate` and `key`"),
        (
            listener(tls={"certificate": "junk", "key": "junk", "client_certificates": "required"}),
            "needs `ca`",
        ),
        (listener(tls={"certificate": "junk", "key": "junk", "key_password": "hush"}), "listener A: "),
        (listener(sasl={"mechanisms": "gssapi"}) | {"kerberos": {"keytab": "junk"}}, "a key for kafka/HOST"),
        ({"oauth": {"jwks": "http://localhost.test/keys", "issuer": "i", "audience": "a"}}, "https"),
        ({"oauth": {"jwks": "junk", "issuer": "i"}}, "oauth.audience: missing"),
        ({"acls": {"super_users": ["root"]}}, "User:NAME"),
        ({"acls": None}, "has no value"),
        (listener() | {"audit_log": "missing/audit.jsonl"}, "audit_log: "),
    ],
)
def test_a_mistake_in_the_file_stops_the_broker(tmp_path, settings, hint):
    (tmp_path / "junk").write_text("junk")
    (tmp_path / "broker.yaml").write_text(json.dumps({"data": "data", **settings}))
    done = run([ferry_binary(), "broker", "--config", tmp_path / "broker.yaml"], check=False, seconds=60)
    assert done.returncode != 0
    assert hint in done.stderr
    assert "hush" not in done.stderr
