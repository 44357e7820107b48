"""IAM for Amazon MSK. No MSK is at hand, so AWS's own signer judges the token that a broker is sent."""

import base64
import datetime
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest import mock
from urllib.parse import parse_qsl, urlsplit

import pytest
from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
from botocore.credentials import CredentialProvider, Credentials

from harness.ports import HOST, address, free_port

REGION = "eu-west-1"
KEY_ID, SECRET_KEY, SESSION_TOKEN = "ASIAFERRYTEST", "se/cret+key", "ses/sion+to=ken~"
ROLE = "arn:aws:iam::000000000000:role/ferry"
IDENTITY = "header.identity.signature"


def url_in(token):
    url = urlsplit(base64.urlsafe_b64decode(token + "===").decode())
    query = dict(parse_qsl(url.query, strict_parsing=True))
    assert query.pop("User-Agent")
    return url.scheme, url.netloc, url.path, query


def signed_by_aws(timestamp, session_token):
    class Given(CredentialProvider):
        def load(self):
            return Credentials(KEY_ID, SECRET_KEY, session_token)

    then = datetime.datetime.strptime(timestamp, "%Y%m%dT%H%M%S%z")
    with mock.patch("botocore.auth.get_current_datetime", return_value=then):
        return MSKAuthTokenProvider.generate_auth_token_from_credentials_provider(REGION, Given())[0]


class Sts(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = form["Action"], form["Version"], form["RoleArn"], form["WebIdentityToken"]
        granted = asked == ("AssumeRoleWithWebIdentity", "2011-06-15", ROLE, IDENTITY)
        self.send_response(200 if granted else 403)
        self.end_headers()
        self.wfile.write(
            f"""<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
                  <SessionToken>{SESSION_TOKEN}</SessionToken><SecretAccessKey>{SECRET_KEY}</SecretAccessKey>
                  <Expiration>2099-01-01T00:00:00Z</Expiration><AccessKeyId>{KEY_ID}</AccessKeyId>
                </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>""".encode()
            if granted
            else f"<Error><Code>AccessDenied</Code><Message>{IDENTITY} may not</Message></Error>".encode()
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def sts_url(stack, monkeypatch, tmp_path):
    """Whatever ferry finds of AWS is this test's."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    server = stack.enter_context(HTTPServer((HOST, free_port()), Sts))
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    stack.callback(server.shutdown)
    url = f"http://{address(server.server_port)}"
    monkeypatch.setenv("AWS_ENDPOINT_URL_STS", url)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "absent"))
    (tmp_path / "identity").write_text(IDENTITY)
    return url


@pytest.fixture
def attempt(outward, apache_secured, sts_url):
    """Logs in to a broker that refuses, since it is no MSK. Gives the tokens it got, and what ferry said."""
    proxy = outward.proxy("east", [int(apache_secured.bootstrap_of("OAUTH").rpartition(":")[2])])

    def with_settings(**sasl):
        outward.clusters["east"]["sasl"] = {"mechanism": "aws-msk-iam", "region": REGION, **sasl}
        report = outward.instance().check("--log-level", "debug")
        messages = [bytes(call.request.auth_bytes).decode() for call in proxy.seen("SaslAuthenticate")]
        tokens = [text.split("\1")[1].removeprefix("auth=Bearer ") for text in messages if "Bearer" in text]
        said = report.stdout + report.stderr
        assert not any(secret in said for secret in (SECRET_KEY, SESSION_TOKEN, IDENTITY, *tokens))
        return tokens, said

    return with_settings


def printing(**fields):
    return [sys.executable, "-c", f"print({json.dumps({'Version': 1, **fields})!r})"]


@pytest.mark.parametrize("source", ["environment", "file", "command", "web-identity", "pod-identity"])
def test_the_token_is_the_one_that_aws_would_sign(attempt, sts_url, monkeypatch, tmp_path, source):
    sasl, session_token = {}, SESSION_TOKEN
    if source == "environment":
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY_ID)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET_KEY)
        monkeypatch.setenv("AWS_SESSION_TOKEN", SESSION_TOKEN)
    elif source == "file":
        (tmp_path / "credentials").write_text(
            "[default]\naws_access_key_id=other\naws_secret_access_key=other\n\n"
            f"[mirror]\n# Ours.\naws_access_key_id = {KEY_ID}\r\naws_secret_access_key = {SECRET_KEY}\n"
        )
        sasl, session_token = {"credentials_file": tmp_path / "credentials", "profile": "mirror"}, None
    elif source == "command":
        command = printing(AccessKeyId=KEY_ID, SecretAccessKey=SECRET_KEY, SessionToken=SESSION_TOKEN)
        sasl = {"credentials_command": command}
    elif source == "web-identity":
        sasl = {"web_identity_token_file": tmp_path / "identity", "role_arn": ROLE, "sts_url": sts_url}
    else:
        monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(tmp_path / "identity"))
        monkeypatch.setenv("AWS_ROLE_ARN", ROLE)

    tokens, said = attempt(**sasl)

    ours = url_in(tokens[0])
    assert ours == url_in(signed_by_aws(ours[3]["X-Amz-Date"], session_token))
    assert "kafka-cluster:Connect" in said


def test_credentials_that_cannot_be_had_are_explained(attempt, tmp_path):
    expired = printing(AccessKeyId=KEY_ID, SecretAccessKey=SECRET_KEY, Expiration="2020-01-01T00:00:00+00:00")
    for sasl, hint in [
        ({}, "there are no AWS credentials"),
        ({"web_identity_token_file": tmp_path / "identity", "role_arn": ROLE + "-other"}, "AccessDenied"),
        ({"credentials_command": ["false"]}, "false ended with status 1"),
        ({"credentials_command": [str(tmp_path / "absent")]}, "cannot be started"),
        ({"credentials_command": ["echo", SECRET_KEY]}, "must print JSON"),
        ({"credentials_command": expired}, "expired at 2020-01-01"),
    ]:
        tokens, said = attempt(**sasl)

        assert hint in said and not tokens, said
