"""Runs the commands of docs/runbook.md, from the top, on a terminal."""

import os
import pty
import re
import shlex
import subprocess

import pytest

from harness.apache.java import java_command
from harness.failover import Operator, held, is_fenced
from harness.ferry_broker import FerryBroker
from harness.mirror import Mirror
from harness.paths import ROOT, ferry_binary
from harness.ports import address
from harness.process import run
from harness.records import numbered
from harness.waiting import DEADLINE_SECONDS, wait_for


def commands_by_section():
    sections = re.split(r"^## (.*)\n", (ROOT / "docs/runbook.md").read_text(), flags=re.MULTILINE)[1:]
    return {
        title: [
            shlex.split(line)
            for block in re.findall(r"```sh\n(.*?)\s*```", text, re.DOTALL)
            for line in block.splitlines()
        ]
        for title, text in zip(sections[::2], sections[1::2], strict=True)
    }


def on_a_terminal(command):
    ours, theirs = pty.openpty()
    try:
        os.write(ours, b"y\n")
        return subprocess.run(command, stdin=theirs, capture_output=True, text=True, timeout=DEADLINE_SECONDS)
    finally:
        os.close(ours)
        os.close(theirs)


@pytest.mark.java
def test_the_runbook_works_as_written(tmp_path, stack, show_log):
    east, west = (stack.enter_context(FerryBroker(tmp_path / name)) for name in ("east", "west"))
    mirror = Mirror(east, west, "east-to-west", tmp_path, stack, show_log)
    mirror.topic = "orders"
    mirror.flow = {"from": "east", "to": "west", "naming": "same"}
    wan = mirror.proxy("east")
    mirror.create(2, records=10)
    east.client.commit_offsets("billing", "orders", {0: 2})
    ferry = mirror.start()
    operator = Operator(ferry, "east-to-west")
    operator.wait_until_synced()
    sections = commands_by_section()

    def follow(title):
        for words in sections.pop(title):
            done = on_a_terminal([ferry_binary(), *words[1:], "--server", address(ferry.control_port)])
            # The flow is stalled when the runbook first looks.
            assert done.returncode == (words == ["ferry", "status", "east-to-west"]), (
                words,
                done.stdout,
                done.stderr,
            )

    wan.close()
    mirror.write(3)
    operator.wait_for_state("stalled")
    follow("Forced failover")
    west.client.produce("orders", numbered(4, label="west"))

    wan.open()
    operator.wait_for_topic(stranded_records=3)
    follow("Rescue")
    east.client.read("orders", at_least=17)
    operator.wait_for_state("running", "west-to-east")
    follow("Failback")
    assert held(east.client, "orders") == held(west.client, "orders")

    operator.wait_for_state("running")
    follow("Planned failover")
    follow("Undo")
    operator.wait_for_state("running")
    follow("Drill")

    operator.run("failover", "--no-reverse")
    ferry.stop()
    assert is_fenced(east.client, "orders")
    ((_, *arguments),) = sections.pop("A fence by hand")
    run(java_command("configs", *(east.bootstrap if word == "EAST" else word for word in arguments)))
    wait_for(lambda: not is_fenced(east.client, "orders"), "the fence to go")
    assert not sections
