"""`ferry broker` and `ferry demo` as an operator meets them."""

import re
import signal
import socket
from contextlib import suppress

import pytest

from harness.client import Client
from harness.ferry_broker import scrape
from harness.paths import ROOT, ferry_binary
from harness.ports import HOST, address, free_port, is_listening
from harness.process import run
from harness.records import keys, numbered
from harness.waiting import wait_for


def refusal_of(*arguments):
    done = run([ferry_binary(), "broker", *arguments], check=False)
    return done.returncode, done.stderr


def test_a_second_broker_on_one_directory_or_one_port_is_refused(broker, tmp_path):
    status, message = refusal_of("--data", broker.data_folder(), "--listen", address(free_port()))
    assert (status, "in use by another broker" in message) == (1, True)
    status, message = refusal_of("--data", tmp_path, "--listen", broker.bootstrap)
    assert status == 1
    assert re.search(f"{broker.bootstrap}.*--listen", message)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--set", "num.partition=3"], 'did you mean "num.partitions"'),
        (["--set", "num.partitions=0"], "from 1 to"),
        (["--set", "num.partitions"], "NAME=VALUE"),
        (["--set", "log.dirs=x"], "--data"),
        (["--listen", "0.0.0.0:9092"], "--advertise"),
        (["--listen", "nowhere"], "--listen"),
    ],
)
def test_bad_usage_names_the_next_step_and_writes_nothing(tmp_path, arguments, advice):
    status, message = refusal_of("--data", tmp_path / "data", *arguments)
    assert (status, advice in message) == (2, True), message
    assert not (tmp_path / "data").exists()


def test_mistakes_in_the_file_are_given_with_their_lines(tmp_path):
    file = tmp_path / "broker.yaml"
    file.write_text("data: logs\nlisen: 127.0.0.1:1\nconfigs:\n  log.retention.ms: soon\n")
    status, message = refusal_of("--config", file)
    assert status == 2
    assert re.search(r'broker.yaml:2:.*"listen".*\n.*broker.yaml:4:.*whole number', message)


def test_a_broker_runs_from_a_file_and_shows_its_metrics(tmp_path, start_process):
    port, pages = free_port(), address(free_port())
    file = tmp_path / "broker.yaml"
    file.write_text(
        f"data: logs\nlisten: {address(port)}\nnode_id: 7\nhttp: {{listen: '{pages}'}}\n"
        "configs: {num.partitions: 2, log.retention.ms: 1}\n"
    )
    process = start_process(
        "broker", [ferry_binary(), "broker", "--config", file, "--set", "log.retention.ms=-1"]
    )
    process.wait_until_listening(port)
    client = Client(address(port))
    client.produce("auto", numbered(100))
    client.read("auto")
    client.commit_offsets("readers", "auto", {0: 60})

    assert list(client.metadata().brokers) == [7]
    assert (len(client.partitions("auto")), client.configs("auto")["retention.ms"]) == (2, "-1")
    size = sum(segment.stat().st_size for segment in tmp_path.glob("logs/auto-0/*.log"))
    metrics = scrape(pages)
    assert metrics["ferry_broker_records_in_total", "auto"] == 100
    assert metrics["ferry_broker_records_out_total", "auto"] == 100
    assert metrics["ferry_broker_bytes_in_total", "auto"] == size
    assert metrics["ferry_broker_bytes_out_total", "auto"] == size
    assert metrics["ferry_broker_log_size_bytes", "auto", "0"] == size
    assert metrics["ferry_broker_group_lag_records", "readers", "auto", "0"] == 40
    assert metrics["ferry_broker_request_seconds_count", "produce"] >= 1
    assert metrics["ferry_broker_under_replicated_partitions",] == 0
    assert metrics["ferry_broker_loop_idle_seconds_total",] > 0
    assert process.stop() == 0


@pytest.mark.xdist_group("demo")
def test_the_demo_mirrors_its_traffic_avoids_a_busy_port_and_leaves_nothing(tmp_path, start_process):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with socket.socket() as squatter:
        squatter.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with suppress(OSError):  # Then it is busy already.
            squatter.bind((HOST, 19092))
            squatter.listen()
        environment = {"TMPDIR": str(scratch), "FERRY_BINARY": str(ferry_binary())}
        demo = start_process("demo", [ROOT / "scripts" / "demo"], environment)
        wait_for(
            lambda: re.search(r"running: \d+ written, [1-9]\d* copied, lag \d+ records", demo.log_text()),
            "lag",
        )

    assert "Port 19092 is busy" in demo.log_text()
    east, west = re.findall(r"^  (?:east|west)  (\S+)", demo.log_text(), re.MULTILINE)
    Client(east).produce("mine", numbered(3))
    assert keys(Client(west).read("east.mine", at_least=3)) == keys(numbered(3))
    server = re.search(r"status --server (\S+)", demo.log_text())[1]
    assert "orders" in run([ferry_binary(), "status", "--server", server], check=False).stdout
    assert any(scratch.iterdir())

    demo.send(signal.SIGINT)
    assert demo.wait() == 0
    assert not any(scratch.iterdir())
    assert not is_listening(int(east.rpartition(":")[2]))
