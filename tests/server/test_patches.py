"""Each patch is defeated as an upgrade might defeat it: it is still applied, but to no effect."""

import logging
import socket
import warnings
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from types import SimpleNamespace

import pytest
from starlette import formparsers
from streamlit import config, error_util, net_util
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.web.server import server_util

from bccore.errors import BccoreError
from bccore.server import patches
from bccore.server.patches import PATCHES, apply_patches


@pytest.fixture(autouse=True)
def change(monkeypatch):
    """Gives `setattr`, and afterwards undoes the patches too, which other tests do not expect."""
    for owner, name in (
        (formparsers.MultiPartParser, "spool_max_size"),
        (logging, "_logRecordFactory"),
        (warnings, "formatwarning"),
        (config, "get_config_files"),
        (MediaFileManager, "remove_orphaned_files"),
    ):
        monkeypatch.setattr(owner, name, getattr(owner, name))
    # Unpatched, the real ones would ask an outside service.
    monkeypatch.setattr(net_util, "get_internal_ip", look_up)
    monkeypatch.setattr(net_util, "get_external_ip", look_up)
    monkeypatch.setattr(config.get_config_options()["logger.enableRich"], "_get_val_func", bool)
    monkeypatch.delenv("BCCORE_DEBUG", raising=False)
    yield monkeypatch.setattr
    if hasattr(MediaFileManager, "sweep_for_bccore"):
        del MediaFileManager.sweep_for_bccore


def look_up():
    try:
        socket.socket().close()
    except OSError:
        return  # as Streamlit does


def start():
    with warnings.catch_warnings():
        # pytest records warnings instead of showing them.
        warnings._showwarnmsg_impl = lambda said: said.file.write(warnings._formatwarnmsg(said))
        apply_patches()


def test_every_patch_holds_on_the_installed_versions(capsys):
    start()
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("patch", PATCHES, ids=lambda patch: patch.promise)
def test_each_check_fails_without_its_patch(patch, change):
    change(patches, "PATCHES", [replace(patch, apply=lambda: None)])
    with pytest.raises(BccoreError, match=patch.promise):
        start()


@pytest.mark.parametrize(
    ("owner", "name", "upgraded", "said"),
    [
        (
            formparsers,
            "SpooledTemporaryFile",
            lambda max_size, make=SpooledTemporaryFile: make(9),
            "uploads",
        ),
        (
            server_util,
            "net_util",
            SimpleNamespace(get_internal_ip=lambda: None, get_external_ip=look_up),
            "outside service",
        ),
        (error_util, "_log_uncaught_app_exception", lambda error: print(repr(error)), "errors"),
        (error_util, "_log_uncaught_app_exception", None, "errors"),
        (warnings, "_formatwarnmsg", warnings._formatwarnmsg_impl, "warnings"),
        (
            config.get_config_options()["secrets.files"],
            "_get_val_func",
            lambda usual=config.get_config_files: usual("secrets.toml"),
            "secrets",
        ),
        (MediaFileManager, "_delete_file", lambda *_: None, "downloads"),
    ],
)
def test_a_library_that_goes_round_a_patch_is_refused(owner, name, upgraded, said, change):
    change(owner, name, upgraded)
    with pytest.raises(BccoreError, match=f"cannot ensure that .*{said}"):
        start()
