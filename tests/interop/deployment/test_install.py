"""Ferry as its users get it: from the .deb, or from a clone. Each is installed in a temporary folder."""

import json
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness.paths import ROOT, build_folder, ferry_binary
from harness.process import run
from harness.tools import tool

pytestmark = pytest.mark.xdist_group("install")


@dataclass
class Installed:
    package: Path
    root: Path

    def dpkg(self, *arguments):
        # Its database is empty, so the libraries that this machine has are not in it.
        apart = ["--force-depends", "--force-not-root", "--force-script-chrootless", "--force-bad-path"]
        return run(["dpkg", f"--root={self.root}", f"--log={self.root.parent}/dpkg.log", *apart, *arguments])


def install(package, root):
    (root / "var/lib/dpkg").mkdir(parents=True)
    installed = Installed(package, root)
    installed.dpkg("--install", package)
    return installed


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    run([ROOT / "scripts/package", "-B", folder], environment={"FERRY_BINARY": str(ferry_binary())})
    (package,) = folder.glob("ferry_*.deb")
    return install(package, folder / "root")


def assert_runs_the_demo(demo, binary):
    running = demo(binary=binary)

    assert running.client("west").read("east.orders", at_least=100)
    assert running.stop() == 0


def test_installed_from_the_deb_it_runs_the_demo(installed, demo):
    assert_runs_the_demo(demo, installed.root / "usr/bin/ferry")


def test_the_deb_has_the_binarys_version_and_names_its_libraries(installed):
    def field(name):
        return run(["dpkg-deb", "--field", installed.package, name]).stdout.strip()

    assert run([installed.root / "usr/bin/ferry", "--version"]).stdout == f"ferry {field('Version')}\n"
    assert {"libssl3", "libzstd1", "ca-certificates"} <= set(re.split("[, ]+", field("Depends")))
    assert "Inst ferry " in run(["apt-get", "install", "--simulate", "--reinstall", installed.package]).stdout


def test_the_deb_brings_completions_dashboards_and_the_runbook(installed):
    share = installed.root / "usr/share"
    scripts = {
        "bash": "bash-completion/completions/ferry",
        "zsh": "zsh/vendor-completions/_ferry",
        "fish": "fish/vendor_completions.d/ferry.fish",
    }

    for shell, path in scripts.items():
        assert (share / path).read_text() == run([ferry_binary(), "completion", shell]).stdout
    assert len(list(share.glob("ferry/monitoring/*/*"))) == 4
    assert (share / "doc/ferry/docs/alerts.md").is_file()


def test_the_units_command_takes_the_example_configuration(installed):
    unit = (installed.root / "usr/lib/systemd/system/ferry.service").read_text()
    program, verb, *flags = shlex.split(re.search("^ExecStart=(.+)", unit, re.MULTILINE)[1])
    example = installed.root / "usr/share/ferry/ferry.example.yaml"
    flags = [example if flag == "/etc/ferry/ferry.yaml" else flag for flag in flags]
    binary = installed.root / "usr/bin" / program

    checked = run([binary, "check", "--offline", *flags], environment={"EAST_PASSWORD": "secret"})
    assert "east-to-west" in checked.stdout

    # Without its secret it ends with the status at which the unit gives up.
    refused = run([binary, verb, *flags], check=False)
    assert "EAST_PASSWORD" in refused.stderr
    assert f"\nRestartPreventExitStatus={refused.returncode}\n" in unit


@pytest.mark.tools
def test_systemd_finds_no_fault_in_the_unit(installed, tmp_path):
    root = install(installed.package, tmp_path / "root").root
    shutil.copy(tool("kill"), root / "usr/bin")

    verified = run(
        [tool("systemd-analyze"), "verify", f"--root={root}", "--recursive-errors=no", "ferry.service"]
    )

    assert verified.stderr == ""


def test_removing_the_deb_leaves_nothing(installed, tmp_path):
    second = install(installed.package, tmp_path / "root")

    second.dpkg("--purge", "ferry")

    assert [path.name for path in second.root.iterdir()] == ["var"]


@pytest.mark.timeout(2400)
def test_built_and_installed_from_a_clone_it_runs_the_demo(tmp_path, demo):
    """It builds what is committed. With the flags of the build under test, ccache has every object."""
    cache = (build_folder() / "CMakeCache.txt").read_text()
    flags = re.findall(r"^CMAKE_(?:BUILD_TYPE|UNITY_BUILD|CXX_FLAGS\w*):.+", cache, re.MULTILINE)
    clone = tmp_path / "clone"
    tree = clone / "build" / build_folder().name
    run(["git", "clone", "--depth=1", ROOT.as_uri(), clone])

    run(
        ["cmake", "--preset=release", "-B", tree, "-DFERRY_TESTS=OFF", *(f"-D{each}" for each in flags)],
        cwd=clone,
    )
    run(["cmake", "--build", tree, "--parallel=2"], seconds=2000)
    run(["cmake", "--install", tree, "--prefix", tmp_path / "prefix"])
    shutil.rmtree(clone)

    assert_runs_the_demo(demo, tmp_path / "prefix/bin/ferry")


def test_configuring_again_changes_no_compile_command(tmp_path):
    def configure():
        run(["cmake", "-S", ROOT, "--preset=release", "-B", tmp_path])
        entries = json.loads((tmp_path / "compile_commands.json").read_text())
        return {entry["file"]: entry["command"] for entry in entries}

    first = configure()

    assert first
    assert configure() == first
