"""What must not be in the program that users run."""

from harness.paths import ROOT
from harness.process import run

SWITCH = "ferry::planted_bug"


def symbols_of(program):
    return [line.split(maxsplit=2)[-1] for line in run(["nm", "--demangle", program]).stdout.splitlines()]


def test_the_release_binary_has_no_switch_for_planted_bugs():
    # The simulator sets the switch, so it shows that one can be found.
    assert SWITCH in symbols_of(ROOT / "build/release/tests/simulate")
    symbols = symbols_of(ROOT / "build/release/ferry")
    assert "main" in symbols
    assert SWITCH not in symbols
