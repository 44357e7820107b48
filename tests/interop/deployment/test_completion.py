"""Tab in real shells, each on a terminal of its own."""

import os
import pty
import re
import select
import subprocess

import pytest

from harness.paths import ferry_binary
from harness.process import run
from harness.tools import tool
from harness.waiting import wait_for

# A shell's flags, and what loads the script as the docs say.
SHELLS = {
    "bash": (["--norc"], "source <(ferry completion bash)"),
    "zsh": (["--no-rcs"], "autoload compinit; compinit -uD; source <(ferry completion zsh)"),
    "fish": (["--no-config"], "ferry completion fish | source"),
}


def candidates(*words):
    return [line.split("\t")[0] for line in run([ferry_binary(), "__complete", *words]).stdout.splitlines()]


def test_it_offers_exactly_the_commands_and_options_that_help_lists():
    listed = run([ferry_binary(), "--help"]).stdout.partition("Subcommands:")[2]
    commands = re.findall(r"^  ([a-z-]+)", listed, re.MULTILINE)

    assert "run" in commands
    assert candidates("") == commands
    for command in commands:
        text = run([ferry_binary(), command, "--help"]).stdout
        assert sorted(candidates(command, "--")) == sorted(
            re.findall(r"^  (?:-\w,)?(--[\w-]+)", text, re.MULTILINE)
        )


def test_it_knows_which_word_is_a_value():
    assert candidates("run", "--config", "status", "--in") == ["--into"]
    assert candidates("status", "--json", "--wat") == ["--watch"]
    assert candidates("operations", "--help", "can") == ["cancel"]
    assert candidates("rescue", "flow", "--stranded", "=", "si") == ["side-topic"]
    assert candidates("status", "--server", "") == []
    assert candidates("completion", "zsh", "") == []
    assert candidates("nonsense", "--nonsense", "x") == []


@pytest.fixture(params=["bash", *(pytest.param(name, marks=pytest.mark.tools) for name in ("zsh", "fish"))])
def completed(request, tmp_path, stack):
    """Types a line, Tab and Enter. Gives the arguments that ferry would then be run with."""
    flags, load = SHELLS[request.param]
    stand_in = tmp_path / "bin/ferry"
    stand_in.parent.mkdir()
    stand_in.write_text(
        f'#!/bin/sh\n[ "$1" = __complete ] || [ ! -e loaded ] && exec "{ferry_binary()}" "$@"\n'
        'echo "$*" > line.new && mv line.new line\n'
    )
    stand_in.chmod(0o755)
    keyboard, terminal = pty.openpty()
    stack.callback(os.close, keyboard)
    variables = {"PATH": f"{stand_in.parent}:{os.defpath}", "HOME": str(tmp_path), "TERM": "xterm"}
    shell = subprocess.Popen(
        ["setsid", "--ctty", tool(request.param), *flags],
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        cwd=tmp_path,
        env=variables,
    )
    os.close(terminal)
    stack.callback(shell.wait)
    stack.callback(shell.kill)

    def enter(text, leaves):
        def done():
            while select.select([keyboard], [], [], 0)[0]:
                os.read(keyboard, 65536)
            return leaves.exists()

        leaves.unlink(missing_ok=True)
        os.write(keyboard, f"{text}\n".encode())
        wait_for(done, f"the shell to run {text!r}")
        return leaves.read_text().strip()

    enter(f"{load}; touch loaded", tmp_path / "loaded")
    return lambda line: enter(f"ferry {line}\t", tmp_path / "line")


def test_tab_completes_commands_options_choices_and_paths(completed, tmp_path):
    (tmp_path / "production.yaml").touch()
    (tmp_path / "products").mkdir()

    assert completed("transl") == "translate"
    assert completed("status --wat") == "status --watch"
    assert completed("run --log-level wa") == "run --log-level warning"
    assert completed("completion fi") == "completion fish"
    assert completed("check --config producti") == "check --config production.yaml"
    assert completed("broker --data prod").rstrip("/") == "broker --data products"
