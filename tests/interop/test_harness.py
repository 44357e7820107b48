"""The harness's own promises, which every other test leans on."""

import sys
from pathlib import Path

import pytest

from harness.paths import ROOT
from harness.process import Process, run
from harness.records import assert_same_records, numbered
from harness.waiting import wait_for

PARENT = """
import os, pathlib, time
from harness.process import Process
child = Process(["sleep", "600"], pathlib.Path(os.devnull))
child.start()
while pathlib.Path(f"/proc/{child.pid}/comm").read_text() != "sleep\\n":
    time.sleep(0.01)
print(child.pid, flush=True)
time.sleep(600)
"""


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_children_die_with_a_killed_test_run(tmp_path):
    parent = Process([sys.executable, "-c", PARENT], tmp_path / "log", {"PYTHONPATH": str(ROOT / "tests")})
    parent.start()
    child = int(wait_for(parent.log_text, "the child's process id"))
    assert is_alive(child)

    parent.kill()

    wait_for(lambda: not is_alive(child), "the child to die")


@pytest.mark.parametrize("order", [[0, 1], [0, 1, 2, 2], [0, 2, 1]], ids=["loss", "repeat", "reorder"])
def test_the_comparison_notices(order):
    records = numbered(3)
    with pytest.raises(AssertionError):
        assert_same_records([records[index] for index in order], records)


def test_the_count_of_results_misses_no_kind_of_failure(tmp_path):
    stages = {
        "good": (0, "<s><testcase/><testcase/></s>"),
        "failing": (1, "<s><testcase><failure/></testcase></s>"),
        "skipping": (0, "<s><testcase><skipped/></testcase></s>"),
        "crashing": (139, "<s><testcase/></s>"),
        "cut-short": (1, "<s><testc"),
    }
    for name, (status, report) in stages.items():
        (tmp_path / f"{name}.status").write_text(f"{status}\n")
        (tmp_path / f"{name}.xml").write_text(report)

    counted = run([sys.executable, ROOT / "scripts/lib/count_results.py", tmp_path], check=False)

    assert counted.stdout.splitlines()[-1] == "3 passed, 4 failed"
    assert counted.returncode == 1
