import os
import resource
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bccore.cli.main import main
from bccore.errors import BccoreError
from bccore.files.export import to_csv
from bccore.files.output import check_output, write_output
from bccore.models.catalogue import CATALOGUE
from tests.tables import patients


@contextmanager
def small_disk():
    """As under `ulimit -f`, with room for 512 bytes a file."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (512, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    ("command", "lookalike"),
    [
        ("compare --models logistic --predictions", b"fold,auc\n1,0.91\n"),
        ("compare --models logistic --save-recipe", b'{"recipe": "scones"}'),
        ("train --model logistic --output", b"PK\x03\x04"),
        ("report --models logistic --output", b"<!doctype html>\n<title>My page</title>"),
    ],
)
def test_no_command_loses_a_file(command, lookalike, tmp_path, capsys):
    def run(path):
        verb, *options = command.split()
        with pytest.raises(SystemExit) as stopped:
            main([verb, str(table), *options, str(path)])
        return stopped.value.code, capsys.readouterr().err

    patients()[["age", "outcome"]].to_csv(table := tmp_path / "patients.csv", index=False)
    (mine := tmp_path / "mine").write_bytes(lookalike)
    earlier = tmp_path / "earlier"
    assert run(earlier)[0] == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with small_disk():
        status, said = run(earlier)
    assert status == 2 and "The earlier file is unchanged" in said
    status, said = run(mine)
    assert status == 2 and "not a file that bccore wrote" in said
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_failed_write_leaves_the_folder_as_it_was(tmp_path):
    (earlier := tmp_path / "earlier").write_bytes(b"1" * 9000)
    for path, said in ((earlier, "earlier file is unchanged"), (tmp_path / "new", r"large\.$")):
        with pytest.raises(BccoreError, match=said), small_disk():
            write_output(path, b"2" * 9000)
    assert list(tmp_path.iterdir()) == [earlier] and earlier.read_bytes() == b"1" * 9000


def test_an_interrupted_write_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_output(tmp_path / "risks", b"0.5")
    assert not list(tmp_path.iterdir())


def test_links_and_permissions_are_kept(tmp_path):
    (link := tmp_path / "link").symlink_to(target := tmp_path / ("x" * 255))
    (usual := tmp_path / "usual").touch()
    write_output(check_output(link), b"first")
    assert target.stat().st_mode == usual.stat().st_mode
    target.chmod(0o640)
    write_output(link, b"second")
    assert link.is_symlink() and target.read_bytes() == b"second"
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        heard = pool.submit(pipe.read_bytes)
        write_output(check_output(pipe), b"risks")
    assert heard.result() == b"risks" and pipe.is_fifo()


def test_standard_output_is_added_to_in_order(tmp_path):
    (log := tmp_path / "log").write_text("0\n")
    script = (
        "from bccore.files.output import *\n"
        "print(1); write_output(check_output('/dev/stdout'), b'2\\n'); print(3)"
    )
    with log.open("ab") as appended:
        subprocess.run([sys.executable, "-c", script], stdout=appended, check=True)
    assert log.read_text().split() == list("0123")


def test_a_place_that_cannot_hold_a_file_is_refused(tmp_path):
    (file := tmp_path / "file").touch()
    (astray := tmp_path / "link").symlink_to(tmp_path / "none" / "file")
    for path in (tmp_path, tmp_path / "none" / "x", file / "x", astray, tmp_path / ("x" * 300)):
        with pytest.raises(BccoreError, match="cannot be written"):
            check_output(path)


@pytest.mark.parametrize(
    "content",
    [
        b"<!doctype html>\n<title>My page</title><p>Made with bccore",
        b"fold,logistic,notes\n1,0.5,\n",
        b"fold,logistic\n1,0.5\nchecked by hand\n",
        b"fold,logistic,xgboost\n1,91.5,0.5\n",
        b"fold,logistic\r\n1,0.5\r\n",
        b'{"recipe": {"bccore_recipe": 1}, "notes": "mine"}',
        b"PK\x03\x04" + bytes(26) + b"bccore-models/notes.txt",
        b"\xff\xfe{",
    ],
)
def test_a_file_that_only_resembles_an_output_is_not_replaced(tmp_path, content):
    (path := tmp_path / "mine").write_bytes(content)
    with pytest.raises(BccoreError, match="not a file that bccore wrote"):
        check_output(path)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.none() | st.floats(0, 1), min_size=1, max_size=5))
def test_any_models_predictions_are_recognised(tmp_path_factory, risks):
    frame = pd.DataFrame(dict.fromkeys(CATALOGUE, risks), dtype=float)
    frame.insert(0, "fold", "Leeds, St James's")
    write_output(path := tmp_path_factory.getbasetemp() / "risks.csv", to_csv(frame))
    assert check_output(path) == path
