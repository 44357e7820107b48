"""Prints `N passed, N failed` for a folder of results, and fails unless all passed.

Each stage of scripts/test leaves NAME.status with its exit status, and a test runner also NAME.xml in
JUnit's format. A stage without a report counts as one test. A skipped test counts as failed.
"""

import sys
from pathlib import Path
from xml.etree import ElementTree


def outcomes(status: Path) -> list[bool]:
    succeeded = status.read_text().strip() == "0"
    try:
        cases = ElementTree.parse(status.with_suffix(".xml")).iter("testcase")
    except (OSError, ElementTree.ParseError):
        return [succeeded]
    passed = [not any(child.tag in ("failure", "error", "skipped") for child in case) for case in cases]
    # A runner that fails without naming a test, as when it crashes, must still show.
    return passed if succeeded or not all(passed) else [*passed, False]


def main() -> int:
    by_stage = {status.stem: outcomes(status) for status in sorted(Path(sys.argv[1]).glob("*.status"))}
    if failed_stages := [stage for stage, passed in by_stage.items() if not all(passed)]:
        print("Failures in:", ", ".join(failed_stages))
    every = [outcome for passed in by_stage.values() for outcome in passed]
    print(f"{every.count(True)} passed, {every.count(False)} failed")
    return 0 if every and all(every) else 1


if __name__ == "__main__":
    sys.exit(main())
