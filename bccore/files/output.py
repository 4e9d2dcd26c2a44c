"""Where bccore may write, and writing so that a failure loses nothing."""

import codecs
import io
import os
import re
import secrets
import stat
import sys
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from bccore.errors import BccoreError

_START_BYTES = 4096
_LONGEST_HEADER = 2**16
_LARGEST_IMAGE = 2**25
_SIGNATURE = b"\n<!-- bccore %08x -->\n"
_LARGEST_RECIPE = 2**24
# Those that can head a column of risks. A name stays here after it leaves the catalogue.
_MODELS = (
    rb"logistic|cox|naive-bayes|knn|svm|random-forest|adaboost|xgboost|catboost|mlp|catboost-mlp"
    rb"|average|voting|stacking"
)
_PREDICTIONS = (
    rb"fold(,(%b))+(,row(,id)?(,time,status)?,outcome,weight"
    rb"(,(fold|%b)(_threshold|_flag)?(_\d+)?)+)?\n" % (_MODELS, _MODELS)
)


def _starts(pattern: bytes) -> Callable[[BinaryIO], bool]:
    return lambda file: bool(re.match(pattern, file.read(_START_BYTES), re.DOTALL))


def _is_recipe(file: BinaryIO) -> bool:
    import msgspec

    try:
        keys = msgspec.json.decode(file.read(_LARGEST_RECIPE), type=dict[str, msgspec.Raw])
    except (ValueError, msgspec.DecodeError, RecursionError):
        return False
    return "bccore_recipe" in keys


def _is_predictions(file: BinaryIO) -> bool:
    """A CSV has no room for a mark, so every line must be as bccore writes it."""
    header = file.readline(_LONGEST_HEADER).removeprefix(codecs.BOM_UTF8)
    if not re.fullmatch(_PREDICTIONS, header):
        return False
    text, risk = rb'("([^"]|"")*"|[^",]*)', rb"(0(\.\d+)?|1|\d(\.\d+)?e-\d+)?"
    cells = (risk if re.fullmatch(_MODELS, name) else text for name in header.rstrip().split(b","))
    return all(map(re.compile(b",".join(cells) + b"\n").fullmatch, file))


def sealed(archive: bytes) -> bytes:
    """A zip, Word or Excel file, marked so that it is replaced only while nobody has edited it."""
    buffer = io.BytesIO(archive)
    with zipfile.ZipFile(buffer, "a") as opened:
        opened.comment = _seal(opened)
    return buffer.getvalue()


def signed(image: bytes) -> bytes:
    """An image with a last line that viewers ignore, and that no longer fits once it is edited."""
    return image + _SIGNATURE % zlib.crc32(image)


def _is_signed(file: BinaryIO) -> bool:
    content = file.read(_LARGEST_IMAGE)
    return content == signed(content[: -len(_SIGNATURE % 0)])


def _seal(archive: zipfile.ZipFile) -> bytes:
    return b"bccore %08x" % zlib.crc32(repr([each.CRC for each in archive.infolist()]).encode())


def _is_sealed(file: BinaryIO) -> bool:
    with (
        suppress(zipfile.BadZipFile, ValueError, NotImplementedError),
        zipfile.ZipFile(file) as zip_,
    ):
        return zip_.comment == _seal(zip_)
    return False


# How each kind of output is told from a file of the user's. A new kind needs an entry.
_KINDS: dict[str, Callable[[BinaryIO], bool]] = {
    "model": _starts(rb"PK\x03\x04.{26}bccore-model\.json"),
    "recipe": _is_recipe,
    "predictions": _is_predictions,
    "Word file, spreadsheet or figures": _is_sealed,
    "image": _is_signed,
    "report": _starts(
        rb'<!doctype html>\r?\n.*(<meta name="generator" content="bccore|'
        rb'@bottom-left \{ content: "Made with bccore)'
    ),
}


def check_output(path: str | Path, *inputs: object) -> Path:
    """Before the work starts: the file can be written, and nothing of the user's is lost by it."""
    path = Path(path).expanduser()
    try:
        read = (Path(each).expanduser() for each in inputs if isinstance(each, str | Path))
        if path.is_file() and any(each.exists() and path.samefile(each) for each in read):
            raise BccoreError(
                f"{path} is an input, and would be overwritten.", "Name another file."
            )
        if _own_stream(path) is not None:
            return path
        if not _is_writable(path):
            raise BccoreError(
                f"{path} cannot be written.", "Name a file in a folder that you can write to."
            )
        if path.is_file() and path.stat().st_size and not _is_ours(path):
            raise BccoreError(
                f"{path} exists, and is not a file that bccore wrote.",
                "Name another file, or delete that one first.",
            )
    except OSError as error:
        raise BccoreError(f"{path} cannot be written: {error.strerror}.") from None
    return path


def write_output(path: str | Path, content: bytes) -> None:
    """Write a file whole, or leave what was there. A link is followed, and a pipe written to."""
    path, kept = Path(path).expanduser(), ""
    try:
        if (descriptor := _own_stream(path)) is not None:
            sys.stdout.flush()
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(content)
        elif _is_device(path):
            path.write_bytes(content)
        else:
            kept = "The earlier file is unchanged." if path.exists() else ""
            _replace(Path(os.path.realpath(path)), content)
    except BrokenPipeError:
        raise  # the reader has seen enough, which is no error of the file's
    except OSError as error:
        raise BccoreError(f"{path} could not be written: {error.strerror}.", kept) from None


def _replace(path: Path, content: bytes) -> None:
    """Write beside the file and then rename, which the system does in one step or not at all."""
    earlier = path.stat() if os.path.lexists(path) else None
    draft = path.with_name(f".bccore-{secrets.token_hex(8)}")
    mode = 0o600 if earlier else 0o666  # never readable by more people than the earlier file
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # some disks say only now that they are full
        if earlier:
            _copy_permissions(earlier, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(earlier: os.stat_result, draft: Path) -> None:
    mode = stat.S_IMODE(earlier.st_mode)
    if sys.platform != "win32":
        with suppress(OSError):  # only an administrator can give a file away
            os.chown(draft, earlier.st_uid, -1)
        try:
            os.chown(draft, -1, earlier.st_gid)
        except OSError:
            mode &= ~stat.S_IRWXG  # one group's rights must not pass to another
    with suppress(OSError):  # memory sticks and some shares have no permissions
        draft.chmod(mode)


def _own_stream(path: Path) -> int | None:
    """Standard output or error, if the path is one. To reopen it would undo the shell's >>."""
    for descriptor in (1, 2):
        with suppress(OSError):
            found = path.stat()
            if found.st_ino and os.path.samestat(found, os.fstat(descriptor)):
                return descriptor
    return None


def _is_device(path: Path) -> bool:
    return path.exists() and not path.is_file() and not path.is_dir()


def _is_writable(path: Path) -> bool:
    if path.is_dir() or (path.exists() and not os.access(path, os.W_OK)):
        return False
    folder = Path(os.path.realpath(path)).parent
    return _is_device(path) or (folder.is_dir() and os.access(folder, os.W_OK))


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        for recognises in _KINDS.values():
            file.seek(0)
            if recognises(file):
                return True
    return False
