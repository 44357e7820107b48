"""ferry's client on ferry's broker: the secured topology that can be rehearsed on one machine."""

import time

from harness.apache.secured import SESSION_SECONDS
from harness.guarded import SUPERUSER
from harness.load import Load
from harness.secured_ferry import SecuredFerry
from harness.token_server import BRIEF_SECONDS, CLIENT_SECRET


def test_nothing_is_lost_while_tokens_sessions_and_certificates_expire(between, stack, tmp_path):
    east = stack.enter_context(SecuredFerry(tmp_path / "east", oauth={"clock_skew": "0s"}))
    west = stack.enter_context(SecuredFerry(tmp_path / "west"))
    mirror = between(east, west)
    token = {
        "token_url": east.tokens.token_url,
        "client_id": f"{SUPERUSER}-brief",
        "client_secret": CLIENT_SECRET,
    }
    mirror.clusters = {
        "east": east.reach(
            "SASL_TLS", tls={"ca": east.authority.certificate}, sasl={"mechanism": "oauthbearer", **token}
        ),
        "west": west.reach("SASL_EXPIRING", sasl=west.reach_as(SUPERUSER)["sasl"]),
    }
    mirror.create(2, records=10)
    mirror.start()
    mirror.assert_copied()

    with Load(east.client) as load:
        load.transactional(mirror.topic)
        east.tokens.rotate_key()
        east.authority.issue("broker")
        time.sleep(max(BRIEF_SECONDS, 2 * SESSION_SECONDS) + 1)  # Time itself is what is tested.

    mirror.assert_copied()
    assert "changed certificate files" in east.nodes[0].log_text()
    assert east.audited("login_failed") == west.audited("login_failed") == []
