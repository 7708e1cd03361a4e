"""The one place that opens a file, unpacks it and turns its bytes into text."""

import io
import re
import sys
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from phenotax.errors import InputError
from phenotax.io import limits
from phenotax.io.text import archives, workbooks
from phenotax.io.text.grid import Grid, to_grid

STANDARD_INPUT = Path("-")
# The module that unpacks each kind of compressed file, by its first bytes
_PACKED = {
    rb"\x1f\x8b": "gzip",
    rb"BZh[1-9](?:1AY|\x17rE)": "bz2",
    rb"\xfd7zXZ": "lzma",
    rb"\x28\xb5\x2f\xfd": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
}
# Files that aren't text, by their first bytes
_KINDS = {
    "zip": archives.ZIP,
    "tar": rb"(?s:.{257})ustar(?:\x00|  \x00)",
    "xls": rb"\xd0\xcf\x11\xe0",
    "HDF5": rb"\x89HDF",
    "JSON": rb"(?:\xef\xbb\xbf)?\s*\{\s*\"",
    "R": rb"(?:RDX[23]\n)?X\n\0\0",
    "Parquet": rb"PAR1[\0-\x08\x15]",
}
# Known from their first bytes, so that a huge file of reads is refused at once.
_OTHER_FILES = {
    rb"[CU]\t[^\t\n]+\t[^\t\n]+\t\d+(?:\|\d+)?\t(?:\w+:|\r?\n)": (
        "is Kraken's per-read output. Give the file that kraken2 writes with --report"
    ),
    rb"(?:[CU]\t[^\t\n]+\t\d+(?:\t.*)?\r?\n){3}": "is Kaiju's per-read output. Give the table of kaiju2table",
    rb"@.*\r?\n[A-Za-z.]+\r?\n\+|>.*\r?\n[A-Za-z-]{20,}\s|BAM\x01": (
        "holds sequences. Profile the reads first, with QIIME 2, Kraken 2 or MetaPhlAn"
    ),
    rb"Sample_file\tGenome_file\t": "is sylph's list of genomes. Give the profiles that sylph-tax makes of it",
    rb"name\ttaxID\ttaxRank\tgenomeSize": "is Centrifuge's summary. Give the report of centrifuge-kreport",
    rb"RD[AB]\d\r?\n|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n": (
        "is an R object that isn't in R's usual form. Save it again without ascii = TRUE"
    ),
    rb"ARROW1|FEA1": "is a Feather file. Save it as Parquet or CSV",
    rb"7z\xbc\xaf|Rar!\x1a": "is an archive that phenotax can't open. Unpack it, and give the folder",
    rb"%PDF|\x89PNG|\xff\xd8\xff|\s*<(?:!DOCTYPE|html|\?xml)": "is not a table",
}


class NotATable(InputError):
    """A file of another kind altogether, which a folder of profiles may hold without harm."""


@dataclass(frozen=True)
class Blob:
    """A file that isn't rows of text.

    Attributes:
        source: The file, as messages name it.
        data: Its unpacked bytes.
        kind: "HDF5", "JSON", "R", "Parquet" or "archive".
        caption: What users call the wrapping that the data came in, if any.
    """

    source: str
    data: bytes
    kind: str
    caption: str = ""


@contextmanager
def damaged(source: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn these errors from a parsing library into a message about the file."""
    try:
        yield
    except (InputError, MemoryError, ImportError):
        raise
    except errors as error:
        raise InputError(
            f"{source} is damaged or cut short ({str(error)[:200]}). Copy or export it again."
        ) from error


def open_file(path: Path) -> list[Grid] | Blob:
    """A file's content, known by its bytes and not by its name. Text is one grid, and a workbook several.

    An archive of one file stands for that file, and the path - for standard input.
    """
    if path == STANDARD_INPUT:
        return _content(_standard_input(sys.stdin), "standard input")
    try:
        stream = path.open("rb")
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from error
    with stream:
        return _content(_unpacked(stream, str(path), path.stat().st_size), str(path))


def open_member(archive: Blob, member: archives.Member) -> list[Grid] | Blob:
    """`open_file` for a file in an archive."""
    source = f"{archive.source}/{member.name}"
    with damaged(source, Exception), member.open() as stream:
        data = _unpacked(stream, source, min(member.size, len(archive.data)))
    return _content(data, source, is_member=True)


def members_of(archive: Blob) -> list[archives.Member]:
    """The files in an archive."""
    with damaged(archive.source, Exception):
        return archives.members(archive.data, archive.source)


@lru_cache(maxsize=1)
def _standard_input(stream: Any) -> bytes:
    """It can be read only once, but may hold both the table and the metadata."""
    if stream is None or stream.isatty():
        raise InputError("The name - stands for standard input, but nothing is piped in.")
    return _unpacked(stream.buffer, "standard input", 0)


def _kind(data: bytes) -> str:
    return next((kind for kind, start in _KINDS.items() if re.match(start, data)), "")


def _content(data: bytes, source: str, is_member: bool = False) -> list[Grid] | Blob:
    kind = _kind(data)
    if not kind:
        text = decode(data, source)
        del data  # A large table shouldn't be held as bytes, text and lines at once.
        return [to_grid(text, source)]
    if kind == "xls":
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise NotATable(f"{source} is protected by a password. Save a copy without one.")
        with damaged(source, Exception):
            return _grids(workbooks.sheets(data, source), source)
    if kind == "zip":
        with damaged(source, Exception), zipfile.ZipFile(io.BytesIO(data)) as zipped:
            if workbooks.is_workbook(zipped):
                return _grids(workbooks.sheets(data, source, zipped), source)
            if artifact := _artifact(zipped, source, len(data)):
                return artifact
    if kind not in ("zip", "tar"):
        return Blob(source, data, kind)
    if is_member:
        raise NotATable(f"{source} is an archive inside an archive. Unpack the outer one.")
    archive = Blob(source, data, "archive")
    members = members_of(archive)
    return open_member(archive, members[0]) if len(members) == 1 else archive


def decode(data: bytes, source: str) -> str:
    """Text from UTF-8, UTF-16, Windows-1252 or Mac Roman, which are what profilers and Excel write."""
    if data.isascii():  # As nearly every profile is. It reads the same in all these encodings.
        return data.decode()
    import charset_normalizer

    # Its guesses by language misread tables, so they are switched off: the first encoding that fits is taken.
    found = charset_normalizer.from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=100,
        cp_isolation=["utf_8", "utf_16", "cp1252", "mac_roman"],
        preemptive_behaviour=False,
    ).best()
    if found is None:
        raise NotATable(f"{source} is not text that phenotax can read. Save the table as UTF-8.")
    return composed(str(found))


def composed(text: str) -> str:
    """One form for each accent and space, since macOS and web pages have their own."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", re.sub("[\xa0\u202f]", " ", text).replace("\ufeff", ""))


def _unpacked(stream: Any, source: str, packed: int) -> bytes:
    """All of a stream that may be compressed."""
    with damaged(source, Exception):
        start = stream.peek(8)
        module = next((name for magic, name in _PACKED.items() if re.match(magic, start)), None)
        return _read(import_module(module).open(stream) if module else stream, source, packed)


def _read(stream: IO[bytes], source: str, packed: int) -> bytes:
    """All of a stream, stopping as soon as it proves to be of another kind or past a limit."""
    chunk = stream.read(1 << 16)
    for start, what in _OTHER_FILES.items():
        if re.match(start, chunk) and not _kind(chunk):
            raise NotATable(f"{source} {what}.")
    limits.check(source, "bytes", packed)
    data = io.BytesIO()
    while chunk:
        data.write(chunk)
        limits.check_unpacked(source, "bytes", data.tell(), packed)
        chunk = stream.read(1 << 20)
    return data.getvalue()


def _grids(sheets: Iterable[tuple[str, str]], source: str) -> list[Grid]:
    grids = [replace(grid, name=name) for name, text in sheets if (grid := to_grid(composed(text), source))]
    if len(grids) < 2:
        return grids or [to_grid("", source)]
    return [replace(grid, source=f"{source} (sheet {grid.name!r})") for grid in grids]


def _artifact(archive: zipfile.ZipFile, source: str, packed: int) -> list[Grid] | Blob | None:
    """The data of a QIIME 2 artifact; None for another zip file."""
    limits.check_unpacked(source, "bytes", sum(member.file_size for member in archive.infolist()), packed)

    def member(pattern: str) -> bytes:
        name = next((name for name in archive.namelist() if re.fullmatch(pattern, name)), None)
        return _read(archive.open(name), source, packed) if name else b""

    # Only the top metadata.yaml counts: provenance holds those of other artifacts.
    if not (found := re.search(rb"^type: *(\S+)", member(r"[^/]+/metadata\.yaml"), re.MULTILINE)):
        return None
    if not re.search(rb"Frequency]|PresenceAbsence]|Taxonomy]", found[1]):
        raise NotATable(
            f"{source} is a QIIME 2 artifact of type {found[1].decode()}. A FeatureTable[Frequency] is needed."
        )
    content = _content(member(r"[^/]+/data/(feature-table\.biom|taxonomy\.tsv)"), source, is_member=True)
    return replace(content, caption="QIIME 2 artifact") if isinstance(content, Blob) else content
