"""The command line, as an operator and a script meet it."""

import json
import os
import pty
import signal
import socket
import subprocess

import pytest

from harness.paths import ferry_binary
from harness.ports import HOST, address, free_port
from harness.process import Process
from harness.waiting import DEADLINE_SECONDS, wait_for


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "a command is needed"),
        (["stauts"], 'did you mean "status"'),
        (["run"], "--config FILE"),
        (["run", "--config", "missing.yaml"], "cannot read missing.yaml"),
        (["check", "--offline", "--from", "east", "--to", "west"], "ALIAS=HOST:PORT"),
        (["status", "--server", "nowhere"], "--server"),
        (["pause"], "FLOW is required"),
    ],
)
def test_bad_usage_exits_with_2_and_says_what_to_do(ferry, tmp_path, arguments, words):
    done = ferry(*arguments, cwd=tmp_path)

    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


def test_without_a_daemon_a_command_fails_and_names_the_address(ferry):
    vacant = address(free_port())

    done = ferry("status", "--server", vacant)

    assert done.returncode == 1
    assert f"no ferry answers at {vacant}" in done.stderr


@pytest.mark.parametrize("name", ["control", "http"])
def test_a_port_in_use_stops_the_start(stranded, name):
    port = getattr(stranded, f"{name}_port")
    with socket.create_server((HOST, port), reuse_port=True):
        stranded.start()

        assert stranded.wait() == 1
    assert address(port) in stranded.log_text()
    assert f"{name}.listen" in stranded.log_text()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_it_in_good_order_although_no_cluster_answers(stranded, number):
    stranded.start_and_listen()
    stranded.wait_for_state("stalled")

    stranded.send(number)

    assert stranded.wait() == 0
    assert stranded.log_text().rstrip().endswith("stopped")


def test_status_names_the_cause_and_exits_with_1(stranded):
    stranded.start_and_listen()
    stranded.wait_for_state("stalled")

    done = stranded.tell("status", "east-to-west", check=False)

    assert done.returncode == 1
    assert done.stdout.startswith("east-to-west: stalled")
    assert "refused" in done.stdout
    assert "east-to-north" not in done.stdout
    assert 'did you mean "east-to-west"' in stranded.tell("status", "east-to-wets", check=False).stderr


def test_into_runs_the_flows_of_one_target(stranded, ferry):
    stranded.command = [*stranded.command, "--into", "north"]

    stranded.start_and_listen()

    flows = json.loads(stranded.tell("status", "--json", check=False).stdout)["flows"]
    assert [flow["name"] for flow in flows] == ["east-to-north"]
    assert ferry("check", "--offline", "--config", stranded.config_file, "--into", "").returncode == 2


def test_watch_outlasts_a_restart(stranded, stack, tmp_path):
    command = [ferry_binary(), "status", "--watch", "--json", "--server", address(stranded.control_port)]
    watcher = Process(command, tmp_path / "watch.log")
    stack.callback(watcher.kill)

    def last_line():
        return watcher.log_tail(1)

    stranded.start_and_listen()
    watcher.start()
    wait_for(lambda: last_line().startswith("{"), "a status")
    stranded.kill()
    wait_for(lambda: "no ferry answers" in last_line(), "the daemon to be missed")
    stranded.start_and_listen()

    wait_for(lambda: last_line().startswith("{"), "a status again")
    assert len(json.loads(last_line())["flows"]) == 2


def test_status_gives_each_partitions_lag(mirror, running):
    running.tell("pause", mirror.name, "--yes")
    mirror.write(5, partitions=1)
    running.wait_for_status(lambda flow: flow["lag_records"] == 5, "the lag")

    rows = [line.split() for line in running.tell("status", "--partitions").stdout.splitlines()]

    assert [row[1:5] for row in rows if row[0] == mirror.topic] == [
        ["0", "3", "8", "5"],
        ["1", "3", "3", "0"],
    ]


def on_a_terminal(daemon, answer, *arguments):
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, f"{answer}\n".encode())
        command = [ferry_binary(), *arguments, "--server", address(daemon.control_port)]
        return subprocess.run(
            command, stdin=terminal, capture_output=True, text=True, timeout=DEADLINE_SECONDS
        )
    finally:
        os.close(keyboard)
        os.close(terminal)


def test_a_change_needs_consent(mirror, running):
    in_a_script = running.tell("pause", mirror.name, check=False)
    declined = on_a_terminal(running, "n", "pause", mirror.name)

    assert (in_a_script.returncode, declined.returncode) == (2, 1)
    assert "--yes" in in_a_script.stderr
    assert f"Pause {mirror.name}?" in declined.stderr
    assert running.status()["state"] == "running"
    assert on_a_terminal(running, "y", "pause", mirror.name).returncode == 0
    running.wait_for_state("paused")
    assert json.loads(running.tell("resume", mirror.name, "--yes", "--json").stdout) == {}
    running.wait_for_state("running")
