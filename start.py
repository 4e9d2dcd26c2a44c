"""Sets bccore up in .venv, beside this file, and then runs it.

python start.py                 open the dashboard
python start.py test            run the tests
python start.py compare wdbc    run any bccore command
"""

import hashlib
import os
import platform
import re
import subprocess
import sys
import sysconfig
import threading
import time
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# There while files are being unpacked. pip would take a half-written library for a whole one.
UNFINISHED = ROOT / ".venv.unfinished"
PYTHONS = ((3, 11), (3, 12), (3, 13))
# Those for which every library in constraints.txt comes ready built.
SYSTEMS = ("linux-x86_64", "linux-aarch64", "macos-arm64", "win-amd64")
PIP_OPTIONS = ("--constraint=constraints.txt", "--only-binary=:all:")


def this_system() -> str:
    if sys.platform == "darwin":
        return f"macos-{platform.machine()}"  # one build of Python serves both processors
    return sysconfig.get_platform()


def obstacle(version: "tuple[int, ...]", system: str, standard: bool) -> "str | None":
    """Why the libraries cannot be installed for a Python, in one sentence."""
    if system in ("win-arm64", "win32"):
        return 'bccore needs the Python that python.org calls "Windows installer (64-bit)".'
    if system == "macos-x86_64":
        return "On a Mac, bccore needs Apple silicon (M1 or later) and a Python built for it."
    if system not in SYSTEMS:
        return f"bccore cannot be installed here: its libraries are not built for {system}."
    if version not in PYTHONS:
        return "bccore needs Python 3.11, 3.12 or 3.13, and this is {}.{}.".format(*version)
    if not standard:
        return "bccore needs the standard build of Python, not PyPy or a free-threaded one."
    return None


class Progress:
    """One line that says what is being done, with a clock to show that it has not stopped."""

    def __init__(self) -> None:
        self.doing = "Preparing"
        self._done = threading.Event()
        self._clock = threading.Thread(target=self._show, daemon=True)

    def __enter__(self) -> "Progress":
        self._clock.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._clock.join()

    def _show(self) -> None:
        began, live = time.monotonic(), sys.stderr.isatty()
        while not self._done.wait(0.25 if live else 10):
            minutes, seconds = divmod(int(time.monotonic() - began), 60)
            line = f"  {minutes}:{seconds:02}  {self.doing}"
            print(f"\r{line:60}" if live else f"{line}\n", end="", file=sys.stderr, flush=True)
        if live:
            print(f"\r{'':60}\r", end="", file=sys.stderr, flush=True)


def install(extra: str) -> None:
    """Only the first time, and when the lists of dependencies have changed."""
    lists = [ROOT / "pyproject.toml", ROOT / "constraints.txt", *ROOT.glob("requirements*.txt")]
    wanted = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(lists)) + bytes(ROOT))
    digest = wanted.hexdigest()[:16]
    stamps = [VENV / f"installed{each}-{digest}" for each in ("", extra)]
    if stamps[-1].exists() and PYTHON.exists() and not UNFINISHED.exists():
        return
    standard = sys.implementation.name == "cpython" and not sysconfig.get_config_var(
        "Py_GIL_DISABLED"
    )
    # No := in this file: a Python too old for it must get as far as this sentence.
    sentence = obstacle(sys.version_info[:2], this_system(), standard)
    if sentence:
        sys.exit(sentence)
    with alone():
        print("Installing bccore's libraries. This takes a few minutes, once.", file=sys.stderr)
        with Progress() as progress:
            if UNFINISHED.exists() or not is_usable():
                UNFINISHED.touch()
                # A copied interpreter can lose its own libraries, as uv's does on macOS.
                venv.create(VENV, clear=True, symlinks=os.name != "nt")
            subprocess.run([PYTHON, "-m", "ensurepip"], check=True, stdout=subprocess.DEVNULL)
            run_pip(extra, progress)
            # pip compiles the libraries, but not a package that is installed in place.
            subprocess.run([PYTHON, "-m", "compileall", "-qq", ROOT / "bccore"], check=False)
        for stamp in VENV.glob("installed*"):
            if not stamp.name.endswith(digest):
                stamp.unlink()  # or a return to older pins would be taken for installed
        for stamp in stamps:
            stamp.touch()
        UNFINISHED.unlink(missing_ok=True)


@contextmanager
def alone() -> "Iterator[None]":
    """Keeps a second start.py from clearing this one's work. The lock ends with the process."""
    with (ROOT / ".venv.lock").open("w") as lock:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            sys.exit("bccore is being installed in another window. Try again when that has ended.")
        yield


def is_usable() -> bool:
    """Whether .venv has a Python that runs, and is of this one's version."""
    same = f"import sys; sys.exit(sys.version_info[:2] != {sys.version_info[:2]})"
    return PYTHON.exists() and not subprocess.call([PYTHON, "-c", same], stderr=subprocess.DEVNULL)


def run_pip(extra: str, progress: Progress) -> None:
    command = [str(PYTHON), "-m", "pip", "install", *PIP_OPTIONS, "--editable", f".{extra}"]
    said, fetched = [], 0
    with subprocess.Popen(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    ) as pip:
        for line in pip.stdout or ():
            said.append(line)
            library = re.match(r"Collecting ([\w.-]+)", line)
            if library:
                fetched += 1
                progress.doing = f"Fetching library {fetched}: {library[1]}"
            elif line.startswith("Installing collected packages"):
                UNFINISHED.touch()
                progress.doing = f"Unpacking {line.count(',') + 1} libraries, the last step"
    if pip.returncode:
        sys.exit(
            f"{''.join(said[-20:])}\nThe installation failed, and pip's message above says why. "
            "Run start.py again to retry."
        )


def main(arguments: "list[str]") -> int:
    testing = arguments[:1] == ["test"]
    try:
        install("[dev]" if testing else "")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"bccore could not be installed in {VENV}: {error}")
    if testing:
        return subprocess.call([PYTHON, "-m", "pytest", "-n", "2", *arguments[1:]], cwd=ROOT)
    if not arguments or arguments[0].startswith(("--server.", "--browser.", "--theme.")):
        arguments = ["app", *arguments]
    return subprocess.call([PYTHON, "-m", "bccore", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
