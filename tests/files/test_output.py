import os
import resource
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bccore.errors import BccoreError
from bccore.files.export import to_csv
from bccore.files.output import check_output, write_output
from bccore.models.catalogue import CATALOGUE


@pytest.fixture
def small_disk():
    """Inside the block, as under `ulimit -f 4`."""

    class Limit:
        def __enter__(self):
            self.before = resource.getrlimit(resource.RLIMIT_FSIZE)
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, self.before[1]))

        def __exit__(self, *_):
            resource.setrlimit(resource.RLIMIT_FSIZE, self.before)

    return Limit()


def test_a_failed_write_leaves_the_folder_as_it_was(tmp_path, small_disk):
    (earlier := tmp_path / "earlier").write_bytes(b"1" * 9000)
    for path, said in ((earlier, "earlier file is unchanged"), (tmp_path / "new", r"large\.$")):
        with pytest.raises(BccoreError, match=said), small_disk:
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
        b"fold,auc\n1,0.91\n",
        b"fold,logistic,notes\n1,0.5,\n",
        b"fold,logistic\n1,0.5\nchecked by hand\n",
        b"fold,logistic,xgboost\n1,91.5,0.5\n",
        b"fold,logistic\r\n1,0.5\r\n",
        b'{"recipe": "scones"}',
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
