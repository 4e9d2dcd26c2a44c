"""The zip that holds a model or a project: a manifest, one JSON tree, and the members it names."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import msgspec

from bccore.errors import BccoreError
from bccore.store.codec import NODE, LaterRelease, checksum


@dataclass(frozen=True)
class Archive:
    """One kind of file: its limits, and what is said of one that cannot be used."""

    noun: str
    format: int
    max_bytes: int  # after unpacking
    max_tree_bytes: int
    if_foreign: str
    if_damaged: str
    if_large: str

    @property
    def manifest(self) -> str:
        return f"bccore-{self.noun}.json"

    @property
    def tree(self) -> str:
        return f"{self.noun}.json"

    def pack(self, tree: Any, members: Mapping[str, bytes], level: int | None = None) -> bytes:
        parts = {self.tree: msgspec.json.encode(tree), **members}
        self._check_size({name: len(content) for name, content in parts.items()})
        manifest = {
            "format": self.format,
            "written_by": version("bccore"),
            "sha256": checksum(parts[self.tree]),
        }
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in {self.manifest: msgspec.json.encode(manifest), **parts}.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, level)
        return buffer.getvalue()

    def unpack(self, file: io.BufferedIOBase) -> tuple[int, dict[str, bytes]]:
        """The format's number, and the members. Call it while `opening`."""
        foreign = BccoreError(f"This is not a bccore {self.noun} file.", self.if_foreign)
        # A file of ours that was cut short still starts with the manifest's name.
        if self.manifest.encode() not in file.read(100) and not zipfile.is_zipfile(file):
            raise foreign
        with zipfile.ZipFile(file) as archive:
            members = {member.filename: member for member in archive.infolist()}
            if self.manifest not in members:
                raise foreign
            sizes = {name: member.file_size for name, member in members.items()}
            self._check_size(sizes)

            def read(name: str) -> bytes:
                if members[name].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ValueError(name)  # the other methods unpack without a limit
                with archive.open(name) as part:
                    return part.read(sizes[name])

            manifest = msgspec.json.decode(read(self.manifest))
            if (number := msgspec.convert(manifest["format"], int)) > self.format:
                raise BccoreError(
                    f"This {self.noun} file has format {number}, and this bccore reads format "
                    f"{self.format}.",
                    "Upgrade bccore to open it.",
                )
            parts = {name: read(name) for name in members if name != self.manifest}
        for name, content in parts.items():
            expected = manifest["sha256"] if name == self.tree else name.partition(".")[0]
            if checksum(content) != expected:
                raise ValueError(name)
        return number, parts

    @contextmanager
    def opening(self) -> Iterator[None]:
        """Whatever goes wrong inside becomes a plain message about the file."""
        try:
            yield
        except (BccoreError, ImportError, MemoryError):
            raise
        except LaterRelease:
            raise BccoreError(
                f"This {self.noun} file holds something that this bccore does not know.",
                "It may come from a later release: upgrade bccore to open it.",
            ) from None
        except Exception:  # each library has its own errors for bytes that it cannot read
            raise BccoreError(f"This {self.noun} file is damaged.", self.if_damaged) from None

    def _check_size(self, sizes: Mapping[str, int]) -> None:
        described = (self.manifest, self.tree, f".{NODE}")
        tree_size = sum(size for name, size in sizes.items() if name.endswith(described))
        if sum(sizes.values()) > self.max_bytes or tree_size > self.max_tree_bytes:
            raise BccoreError(
                f"This {self.noun} is larger than a {self.noun} file may be: "
                f"{self.max_bytes / 1e6:,g} MB once unpacked, of which "
                f"{self.max_tree_bytes / 1e6:,g} MB may describe it.",
                self.if_large,
            )
