"""The files in a zip or tar archive. They are read in memory, and their names are only ever labels."""

import io
import tarfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from phenotax.io import limits

ZIP = b"PK\x03\x04"
HIDDEN = (".", "~$", "__MACOSX")


@dataclass(frozen=True)
class Member:
    """A file in an archive, not yet unpacked."""

    name: PurePosixPath
    size: int
    open: Callable[[], IO[bytes] | Any]


def members(data: bytes, source: str) -> list[Member]:
    """An archive's files that aren't hidden, once their stated sizes have passed the limits."""
    found = _in_zip(data) if data.startswith(ZIP) else _in_tar(data, source)
    limits.check(source, "files", len(found))
    limits.check_unpacked(source, "bytes", sum(member.size for member in found), len(data))
    return [member for member in found if not any(part.startswith(HIDDEN) for part in member.name.parts)]


def _label(name: str) -> PurePosixPath:
    return PurePosixPath(*(part for part in name.replace("\\", "/").split("/") if part != ".."))


def _in_zip(data: bytes) -> list[Member]:
    archive = zipfile.ZipFile(io.BytesIO(data))
    files = (entry for entry in archive.infolist() if not entry.is_dir())
    return [Member(_label(x.filename), x.file_size, partial(archive.open, x)) for x in files]


def _in_tar(data: bytes, source: str) -> list[Member]:
    archive = tarfile.TarFile(fileobj=io.BytesIO(data))
    found = []
    for entry in archive:
        if entry.isfile() or entry.islnk() or entry.issym():  # A link is followed only within the archive.
            found.append(Member(_label(entry.name), entry.size, partial(archive.extractfile, entry)))
            limits.check(source, "files", len(found))
    # tarfile stops without a word at a damaged or missing header, which would lose the samples after it.
    if data[archive.offset : archive.offset + tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
        raise EOFError("the archive has no end")
    return found
