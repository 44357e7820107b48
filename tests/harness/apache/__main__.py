"""Runs real Apache Kafka on this machine, to try ferry against."""

import argparse
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

from harness.apache.class_archive import ensure_class_archive
from harness.apache.cluster import ApacheKafka
from harness.apache.jars import ARTIFACTS, LATEST, MIRROR_MAKER, classpath, jar_folder
from harness.apache.java import TOOLS, java_command
from harness.ports import is_listening

BROKER_VERSIONS = [version for version, artifacts in ARTIFACTS.items() if "kafka_2.13" in artifacts]


def start(options: argparse.Namespace) -> None:
    ports = range(options.port, options.port + options.nodes) if options.port else ()
    if busy := [port for port in ports if is_listening(port)]:
        sys.exit(f"Port {busy[0]} is in use. Choose another with --port, or leave it out.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        tempfile.TemporaryDirectory(prefix="kafka-") as scratch,
        ApacheKafka(
            (options.data or Path(scratch)).resolve(),
            version=options.version,
            nodes=options.nodes,
            ports=ports,
            settings=dict(options.set),
        ) as cluster,
    ):
        print(cluster.bootstrap, flush=True)
        for number, node in enumerate(cluster.nodes):
            print(f"node {number}: process {node.pid}, log {node.log}", file=sys.stderr)
        print("Ctrl-C stops the cluster.", file=sys.stderr)
        while any(node.running for node in cluster.nodes):
            time.sleep(1)
        sys.exit("Every node has ended.")


def run_tool(options: argparse.Namespace) -> None:
    version = options.version or (MIRROR_MAKER if options.tool == "mirror-maker" else LATEST)
    os.execvp("java", java_command(options.tool, *options.arguments, version=version))


def fetch(_: argparse.Namespace) -> None:
    for version in ARTIFACTS:
        jar_folder(version)
    ensure_class_archive(LATEST)  # The tests start the other versions too seldom for it to pay.


def setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not {text!r}")
    return key, value


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/kafka", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("start", help="run a cluster until Ctrl-C, and print its bootstrap address")
    command.add_argument("--version", choices=BROKER_VERSIONS, default=LATEST)
    command.add_argument("--nodes", type=int, choices=range(1, 10), default=1, metavar="N")
    command.add_argument("--port", type=int, help="of the first node; the others follow (default: free ones)")
    command.add_argument("--data", type=Path, help="keep the data in this folder (default: discard it)")
    command.add_argument("--set", type=setting, action="append", default=[], metavar="KEY=VALUE")
    command.set_defaults(action=start)

    command = commands.add_parser("run", help="run one of Kafka's tools")
    command.add_argument("--version", choices=ARTIFACTS)
    command.add_argument("tool", help=f"a Java class, or one of: {', '.join(TOOLS)}")
    command.add_argument("arguments", nargs=argparse.REMAINDER)
    command.set_defaults(action=run_tool)

    command = commands.add_parser("classpath", help="print the class path of a version")
    command.add_argument("--version", choices=ARTIFACTS, default=LATEST)
    command.set_defaults(action=lambda options: print(classpath(options.version)))

    command = commands.add_parser("fetch", help="download every version that tests and benchmarks use")
    command.set_defaults(action=fetch)
    return parser.parse_args()


if __name__ == "__main__":
    arguments = parse_arguments()
    try:
        arguments.action(arguments)
    except KeyboardInterrupt:
        pass
    except (OSError, RuntimeError) as error:
        sys.exit(str(error))
