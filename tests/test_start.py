"""start.py, with a real environment and a stand-in for pip."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import start

PROJECT = Path(start.__file__).parent
PIP = """
import os, pathlib, sys
print("Collecting numpy")
if os.environ["PIP_FATE"] == "offline":
    sys.exit("No connection")
print("Installing collected packages: numpy", flush=True)
pathlib.Path(sys.prefix, os.environ["PIP_FATE"]).write_text(" ".join(sys.argv))
sys.exit(os.environ["PIP_FATE"] == "cut short")
"""


def requirements(name):
    lines = (PROJECT / name).read_text().splitlines()
    return [Requirement(line) for line in lines if line and not line.startswith("#")]


def test_every_requirement_has_one_exact_version_that_it_allows():
    pins = {}
    for pin in requirements("constraints.txt"):
        (exact,) = pin.specifier
        assert exact.operator == "==" and not pin.marker and not pin.url
        pins[canonicalize_name(pin.name)] = exact.version
    for name in ("requirements.txt", "requirements-auth.txt", "requirements-dev.txt"):
        for needed in requirements(name):
            assert pins[canonicalize_name(needed.name)] in needed.specifier
    assert pins["xgboost"] == pins["xgboost-cpu"]


@pytest.mark.parametrize(
    ("version", "system", "standard", "said"),
    [
        ((3, 15), "linux-x86_64", True, "this is 3.15"),
        ((3, 10), "win-amd64", True, "this is 3.10"),
        ((3, 13), "win-arm64", True, "64-bit"),
        ((3, 13), "macos-x86_64", True, "Apple silicon"),
        ((3, 13), "linux-armv7l", True, "linux-armv7l"),
        ((3, 13), "macos-arm64", False, "free-threaded"),
    ],
)
def test_a_python_without_ready_built_libraries_gets_a_sentence(version, system, standard, said):
    assert said in start.obstacle(version, system, standard)


@pytest.fixture
def install(tmp_path, monkeypatch):
    for name in ("ROOT", "VENV", "PYTHON", "UNFINISHED"):
        monkeypatch.setattr(start, name, tmp_path / getattr(start, name).relative_to(PROJECT))
    for name, text in {"pip.py": PIP, "ensurepip.py": "", "pyproject.toml": ""}.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)  # where `python -m` looks first

    def install(fate, pins="numpy==1"):
        (tmp_path / "constraints.txt").write_text(pins)
        monkeypatch.setenv("PIP_FATE", fate)
        start.install("")
        return {path.name for path in start.VENV.iterdir()}

    return install


def test_it_installs_once_for_each_set_of_pins(install):
    install("first")
    assert start.PYTHON.is_symlink() == (os.name != "nt")
    asked = (start.VENV / "first").read_text()
    assert "--constraint=constraints.txt" in asked and "--only-binary=:all:" in asked
    assert "again" not in install("again")
    assert {"first", "newer"} <= install("newer", pins="numpy==2")
    assert "back" in install("back")


def test_half_an_installation_is_discarded_and_a_whole_one_kept(install):
    install("first")
    with pytest.raises(SystemExit, match="No connection"):
        install("offline", pins="numpy==2")
    assert install("needless") & {"first", "needless"} == {"first"}
    with pytest.raises(SystemExit, match="failed"):
        install("cut short", pins="numpy==2")
    assert install("retried") & {"first", "cut short", "retried"} == {"retried"}


def test_an_environment_whose_python_has_gone_is_rebuilt(install):
    install("first")
    start.PYTHON.unlink()
    assert install("second") & {"first", "second"} == {"second"}


def test_two_installations_do_not_run_at_once(install):
    with start.alone(), pytest.raises(SystemExit, match="another window"):
        install("second")


def test_progress_is_shown_in_a_terminal():
    reading, terminal = os.openpty()
    script = "import start\nwith start.Progress() as p: p.doing = 'Fetching'; input()"
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, cwd=PROJECT, stdin=subprocess.PIPE, stderr=terminal) as shown:
        os.close(terminal)
        line = os.read(reading, 100)
        shown.communicate(b"\n")
    os.close(reading)
    assert line.startswith(b"\r  0:0") and b"Fetching" in line
