"""The same workload and checker on MirrorMaker 2 with its defaults, which is killed once."""

import random
from contextlib import ExitStack
from pathlib import Path

from harness.apache.jars import MIRROR_MAKER
from harness.apache.settings import write_properties
from harness.cluster import START_SECONDS, Cluster
from harness.migration import ONE_REPLICA, mirror_maker
from harness.process import Process
from harness.waiting import wait_for
from soak.applications import Applications
from soak.history import PARTITIONS, TOPIC, History, Verdict

COPY = f"east.{TOPIC}"


def _mirror_maker(east: Cluster, west: Cluster, folder: Path) -> Process:
    file = folder / "mm2.properties"
    write_properties(
        file,
        {
            "clusters": "east,west",
            "east.bootstrap.servers": east.bootstrap,
            "west.bootstrap.servers": west.bootstrap,
            "east->west.enabled": "true",
            "west->east.emit.heartbeats.enabled": "false",  # It would start a second worker.
            **ONE_REPLICA,
        },
    )
    return mirror_maker(file, MIRROR_MAKER)


def judge_mirror_maker(east: Cluster, west: Cluster, folder: Path) -> Verdict:
    history = History(folder / "history")
    workload = Applications(history, random.Random(1), {"east": east.client, "west": west.client})
    mirror = _mirror_maker(east, west, folder)

    def copied_offsets() -> int:
        mirror.check_running()
        return sum(west.client.end_offsets(COPY))

    def has_every_record() -> bool:
        mirror.check_running()
        return originals <= {(record.key, record.value) for record in west.client.read(COPY)}

    with ExitStack() as stack:
        stack.callback(mirror.kill)
        stack.callback(workload.abandon)
        east.client.create_topic(TOPIC, len(PARTITIONS))
        workload.note_route("east", "west", COPY)
        mirror.start()
        workload.start_producers("east")
        wait_for(lambda: copied_offsets() > 100, "MirrorMaker 2 to copy", seconds=START_SECONDS)
        mirror.kill()
        history.note("fault", what="kill")
        written = sum(east.client.end_offsets(TOPIC))
        mirror.start()
        wait_for(lambda: sum(east.client.end_offsets(TOPIC)) > written + 100, "further writes")
        workload.stop_producers("east")
        originals = {(record.key, record.value) for record in east.client.read(TOPIC)}
        wait_for(has_every_record, "MirrorMaker 2 to catch up", seconds=START_SECONDS)
        workload.read_everything("east")
        workload.read_everything("west", COPY)
    return history.judge()
