"""kafka-clients with each mechanism, and Kafka's tools for ACLs, SCRAM users and quotas."""

import re
import socket

import pytest

from harness.apache.java import FRUGAL, java_command
from harness.apache.secured import SESSION_SECONDS
from harness.certificates import Authority
from harness.guarded import PASSWORD, SUPERUSER
from harness.kerberos import REALM
from harness.logins import by_password, client_of
from harness.ports import HOST
from harness.process import run
from harness.records import numbered
from harness.token_server import BRIEF_SECONDS, CLIENT_SECRET, TokenServer

pytestmark = pytest.mark.java

SECURITY = "org.apache.kafka.common.security"
HOST_NAME = socket.gethostbyaddr(HOST)[0]  # Java asks for a ticket by this, not by the address.


def reach(cluster, listener):
    protocols = {"MUTUAL_TLS": "SSL", "SASL_TLS": "SASL_SSL", "SASL_EXPIRING": "SASL_PLAINTEXT"}
    return {
        "bootstrap.servers": cluster.bootstrap_of(listener),
        "security.protocol": protocols[listener],
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": cluster.authority.certificate,
    }


def login(mechanism, module, **options):
    listed = " ".join(f'{name}="{value}"' for name, value in options.items())
    return {"sasl.mechanism": mechanism, "sasl.jaas.config": f"{module} required {listed};"}


def password(mechanism, user, secret=PASSWORD):
    module = "plain.PlainLoginModule" if mechanism == "PLAIN" else "scram.ScramLoginModule"
    return login(mechanism, f"{SECURITY}.{module}", username=user, password=secret)


def token(server, user):
    return login("OAUTHBEARER", f"{SECURITY}.oauthbearer.OAuthBearerLoginModule") | {
        "sasl.login.callback.handler.class": f"{SECURITY}.oauthbearer.OAuthBearerLoginCallbackHandler",
        "sasl.oauthbearer.token.endpoint.url": server.token_url,
        "sasl.oauthbearer.client.credentials.client.id": user,
        "sasl.oauthbearer.client.credentials.client.secret": CLIENT_SECRET,
        "sasl.login.refresh.min.period.seconds": 0,
        "sasl.login.refresh.buffer.seconds": 0,
        "sasl.login.refresh.window.factor": 0.5,
    }


def ticket(user, keytab, service="kafka"):
    options = {"useKeyTab": "true", "keyTab": keytab, "principal": f"{user}@{REALM}"}
    module = "com.sun.security.auth.module.Krb5LoginModule"
    return login("GSSAPI", module, **options) | {"sasl.kerberos.service.name": service}


def certificate(identity):
    return {"ssl.keystore.type": "PEM", "ssl.keystore.location": identity.key_store}


def write_properties(file, settings):
    file.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    return file


@pytest.fixture
def try_logins(java_classes, tmp_path):
    """Each case has a topic and a group of its own, whose names start with `app-`."""

    def attempt(cluster, cases, token_servers):
        cluster.keytab.write_bytes(cluster.kdc.keytab(f"kafka/{HOST_NAME}").read_bytes())
        files = [
            write_properties(tmp_path / name, {"topic": f"app-{name}", "seconds": 0, **settings})
            for name, settings in cases.items()
        ]
        urls = ",".join(server.token_url for server in token_servers)
        options = [
            *FRUGAL,
            f"-Djava.security.krb5.conf={cluster.kdc.config}",
            f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={urls}",
        ]
        done = run(java_command("SecuredClient", *files, options=options, more_classes=java_classes))
        print(done.stderr)
        return dict(line.removeprefix("app-").split() for line in done.stdout.splitlines())

    return attempt


def let_in(cluster, *users):
    for user in users:
        cluster.allow(user, "topic", "app-", "create", "write", "read")
        cluster.allow(user, "group", "app-", "read")


def test_each_mechanism_lets_the_right_credential_in_and_no_other(start_secured, try_logins, stack, tmp_path):
    cluster = start_secured(users={"ann": PASSWORD})
    cluster.add_user("ann")
    let_in(cluster, "ann", "CN=ann")
    forger = TokenServer()
    forger.start()
    stack.callback(forger.kill)
    keytab = cluster.kdc.keytab("ann")
    cluster.kdc.keytab(f"other/{HOST_NAME}")
    impostor = Authority(tmp_path / "impostor").issue("ann")  # Its CA has the real one's name.

    sasl, mutual = reach(cluster, "SASL_TLS"), reach(cluster, "MUTUAL_TLS")
    passwords = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]
    right = {name: sasl | password(name, "ann") for name in passwords} | {
        "token": sasl | token(cluster.tokens, "ann"),
        "ticket": sasl | ticket("ann", keytab),
        "certificate": mutual | certificate(cluster.authority.issue("ann")),
    }
    wrong = {f"wrong-{name}": sasl | password(name, "ann", "a-wrong-guess") for name in passwords} | {
        "forged-token": sasl | token(forger, "ann"),
        "ticket-for-another-service": sasl | ticket("ann", keytab, "other"),
    }
    others = {
        "forged-certificate": mutual | certificate(impostor),
        "without-rights": sasl | token(cluster.tokens, "bob"),
    }

    assert try_logins(cluster, right | wrong | others, [cluster.tokens, forger]) == {
        **dict.fromkeys(right, "copied"),
        **dict.fromkeys(wrong, "SaslAuthenticationException"),
        "forged-certificate": "SslAuthenticationException",
        "without-rights": "TopicAuthorizationException",
    }


def test_sessions_and_tokens_expire_and_no_connection_is_cut(start_secured, try_logins):
    cluster = start_secured(oauth={"clock_skew": "0s"})
    let_in(cluster, "ann", "ann-brief")
    expiring = reach(cluster, "SASL_EXPIRING") | {"seconds": SESSION_SECONDS + 1}
    cases = {
        "ticket": expiring | ticket("ann", cluster.kdc.keytab("ann")),
        "token": reach(cluster, "SASL_TLS")
        | token(cluster.tokens, "ann-brief")
        | {"seconds": BRIEF_SECONDS + 2},
    }

    assert try_logins(cluster, cases, [cluster.tokens]) == dict.fromkeys(cases, "copied")
    assert cluster.audited("login_failed") == []


def test_kafkas_tools_manage_users_rights_and_quotas(ferry_secured, unique, tmp_path):
    as_root = write_properties(
        tmp_path / "root", reach(ferry_secured, "SASL_TLS") | password("PLAIN", SUPERUSER)
    )

    def tool(name, arguments):
        place = ["--bootstrap-server", ferry_secured.bootstrap_of("SASL_TLS"), "--command-config", as_root]
        done = run(java_command(name, *place, *arguments.split()))
        assert not re.search("Exception|Error", done.stdout + done.stderr), done.stdout + done.stderr
        return done.stdout

    user = f"--entity-type users --entity-name {unique}"
    rights = f"--allow-principal User:{unique} --producer --topic {unique}"
    tool("configs", f"--alter {user} --add-config SCRAM-SHA-512=[iterations=8192,password={PASSWORD}]")
    tool("configs", f"--alter {user} --add-config producer_byte_rate=1048576")
    tool("acls", f"--add {rights}")

    client_of(ferry_secured, "SASL_TLS", by_password(unique)).produce(unique, numbered(3))
    described = tool("configs", f"--describe {user}")
    assert "SCRAM-SHA-512=iterations=8192" in described
    assert "producer_byte_rate=1048576" in described
    assert re.findall(r"operation=(\w+)", tool("acls", f"--list --topic {unique}")).count("WRITE") == 1

    tool("acls", f"--remove --force {rights}")
    assert unique not in client_of(ferry_secured, "SASL_TLS", by_password(unique)).topics()
