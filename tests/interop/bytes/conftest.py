"""Two programs that answer questions line by line: ferry's codecs, and kafka-clients."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness.apache.java import java_command
from harness.paths import build_folder


@contextmanager
def answering(command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as child:

        def ask(line):
            print(line, file=child.stdin, flush=True)
            answer = json.loads(child.stdout.readline())
            assert not (isinstance(answer, dict) and "failure" in answer), f"{line:.200}: {answer}"
            return answer

        yield ask


@pytest.fixture(scope="session")
def probe():
    with answering([build_folder() / "tests" / "bytes_probe"]) as ask:
        yield lambda *words: ask(" ".join(map(str, words)))


@pytest.fixture(scope="session")
def apache_client():
    with answering(java_command(str(Path(__file__).with_name("JavaClient.java")))) as ask:
        yield lambda command, **arguments: ask(json.dumps({"command": command, **arguments}))
