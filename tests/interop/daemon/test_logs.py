"""What `ferry run` and `ferry broker` write to standard error."""

import json
import signal
from datetime import datetime

from harness.paths import ferry_binary
from harness.ports import address, free_port
from harness.process import Process
from harness.records import Record
from harness.waiting import wait_for


def events_of(process):
    return [json.loads(line) for line in process.log_text().splitlines()]


def test_a_repeated_warning_is_logged_once_and_then_counted(mirror):
    ferry = mirror.instance("--log-format", "json")
    ferry.start_and_listen()
    ferry.config_file.write_text('"quoted\\n": 1')
    wait_for(lambda: "not reloaded" in ferry.log_text(), "the bad file to be seen")

    for count in range(1, 4):
        ferry.send(signal.SIGHUP)
        wait_for(lambda count=count: ferry.log_text().count("SIGHUP") == count, "the signal to arrive")
        ferry.status()
    assert ferry.stop() == 0

    first, *counts = [each for each in events_of(ferry) if "not reloaded" in each["message"]]
    assert first["level"] == "warning"
    assert "repeats" not in first
    assert datetime.fromisoformat(first["time"]).tzname() == "UTC"
    assert 1 <= sum(each["repeats"] for each in counts) <= 3


def test_the_broker_logs_json(stack, tmp_path):
    port = free_port()
    options = ["--data", tmp_path / "data", "--listen", address(port), "--log-format", "json"]
    broker = Process([ferry_binary(), "broker", *options], tmp_path / "broker.log")
    stack.callback(broker.kill)
    broker.start()
    wait_for(lambda: "is ready" in broker.log_text(), "the broker")

    assert broker.stop() == 0

    assert "has stopped" in events_of(broker)[-1]["message"]


def test_no_level_logs_what_a_record_holds_even_when_the_record_is_refused(mirror):
    private = b"4111-1111-1111-1111"
    mirror.create()
    mirror.source.client.produce(
        mirror.topic,
        [
            Record(key=private, value=private * size, headers=((private.decode(), private),))
            for size in (1, 999)
        ],
    )
    ferry = mirror.instance("--log-level", "debug", target_configs={"max.message.bytes": 2000})

    ferry.start_and_listen()

    ferry.wait_for_halt("record_refused")
    assert mirror.topic in ferry.log_text()
    assert private.decode() not in ferry.log_text() + ferry.get("/")[1]
