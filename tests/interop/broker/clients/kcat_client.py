"""kcat, as README.md describes. It writes each partition in a transaction."""

import os
import subprocess
import sys

bootstrap, command, *arguments = sys.argv[1:]
KCAT = ["kcat", "-b", bootstrap]


def produce(topic, count, codec):
    for partition in range(4):
        lines = "".join(f"{number}\n" for number in range(partition, int(count), 4))
        options = ["-P", "-t", topic, "-p", str(partition), "-z", codec, "-X", f"transactional.id={topic}"]
        subprocess.run([*KCAT, *options], input=lines, text=True, check=True)


def consume(topic, group, strategy):
    settings = [
        f"partition.assignment.strategy={strategy}",
        "auto.offset.reset=earliest",
        "heartbeat.interval.ms=200",
    ]
    options = [word for setting in settings for word in ("-X", setting)]
    os.execvp("kcat", [*KCAT, *options, "-q", "-u", "-f", r"record %s\n", "-G", group, topic])


{"produce": produce, "consume": consume}[command](*arguments)
