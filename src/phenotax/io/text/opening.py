"""The one place that opens a file, unpacks it and turns its bytes into text."""

import bz2
import csv
import gzip
import io
import lzma
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from phenotax.errors import InputError
from phenotax.io import limits
from phenotax.io.text.grid import Grid, to_grid

HDF5 = b"\x89HDF"
_PACKED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}
_JSON = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{\s*\"")
# Known from their first bytes, so that a huge file of reads is refused at once.
_OTHER_FILES = {
    rb"[CU]\t[^\t\n]+\t[^\t\n]+\t\d+(?:\|\d+)?\t(?:\w+:|\r?\n)": (
        "is Kraken's per-read output. Give the file that kraken2 writes with --report"
    ),
    rb"@.*\r?\n[A-Za-z.]+\r?\n\+|>.*\r?\n[A-Za-z-]{20,}\s|BAM\x01": (
        "holds sequences. Profile the reads first, with QIIME 2, Kraken 2 or MetaPhlAn"
    ),
    rb"Sample_file\tGenome_file\t": "is sylph's list of genomes. Give the profiles that sylph-tax makes of it",
    rb"name\ttaxID\ttaxRank\tgenomeSize": "is Centrifuge's summary. Give the report of centrifuge-kreport",
    rb"\xd0\xcf\x11\xe0": "is an old or protected Excel file. Save it as .xlsx or .csv",
    rb"(?:RD[AX]\d\n)?X\n\0\0": "is an R object. Export its table with write.csv",
    rb"(?s:.{257})ustar": "is an archive. Unpack it, and give the folder",
    rb"%PDF|\x89PNG|\xff\xd8\xff|PAR1|\s*<(?:!DOCTYPE|html|\?xml)": "is not a table",
}


class NotATable(InputError):
    """A file of another kind altogether, which a folder of profiles may hold without harm."""


@dataclass(frozen=True)
class Blob:
    """A file that isn't rows of text: HDF5, JSON, or the data of a QIIME 2 artifact of this type."""

    source: str
    data: bytes
    artifact: str = ""


@contextmanager
def damaged(source: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn these errors from a parsing library into a message about the file."""
    try:
        yield
    except InputError:
        raise
    except errors as error:
        raise InputError(
            f"{source} is damaged or cut short ({str(error)[:200]}). Copy or export it again."
        ) from error


def open_file(path: Path, merit: Callable[[Grid], Any]) -> Grid | Blob:
    """A file's content, known by its bytes and not by its name. Of a workbook, the sheet with most `merit`."""
    source = str(path)
    try:
        stream = path.open("rb")
    except OSError as error:
        raise InputError(f"Can't read {source}: {error.strerror}.") from error
    with stream, damaged(source, OSError, EOFError, zlib.error, lzma.LZMAError):
        unpack = next((opener for magic, opener in _PACKED.items() if stream.peek(8).startswith(magic)), None)
        data = _read(unpack(stream) if unpack else stream, source, path.stat().st_size)
    if data.startswith(b"PK\x03\x04"):
        return _open_zip(data, source, merit)
    if data.startswith(HDF5) or _JSON.match(data):
        return Blob(source, data)
    text = decode(data, source)
    del data  # A large table shouldn't be held as bytes, text and lines at once.
    return to_grid(text, source)


def decode(data: bytes, source: str) -> str:
    """Text from UTF-8, UTF-16, Windows-1252 or Mac Roman, which are what profilers and Excel write."""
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
    text = str(found)
    return text if text.isascii() else _composed(text)


def _composed(text: str) -> str:
    """One form for each accent and space, since macOS and web pages have their own."""
    return unicodedata.normalize("NFC", re.sub("[\xa0\u202f]", " ", text).replace("\ufeff", ""))


def _read(stream: IO[bytes], source: str, packed: int) -> bytes:
    """All of a stream, stopping as soon as it proves to be of another kind or past a limit."""
    chunk = stream.read(1 << 16)
    for start, what in _OTHER_FILES.items():
        if re.match(start, chunk):
            raise NotATable(f"{source} {what}.")
    limits.check(source, "bytes", packed)
    data = io.BytesIO()
    while chunk:
        data.write(chunk)
        limits.check_unpacked(source, "bytes", data.tell(), packed)
        chunk = stream.read(1 << 20)
    return data.getvalue()


def _open_zip(data: bytes, source: str, merit: Callable[[Grid], Any]) -> Grid | Blob:
    with damaged(source, Exception), zipfile.ZipFile(io.BytesIO(data)) as archive:
        names, size = archive.namelist(), sum(member.file_size for member in archive.infolist())
        if "xl/workbook.xml" in names:
            limits.check_unpacked(source, "spreadsheet bytes", size, len(data))
            sheets = list(_sheets(data, source)) or [to_grid("", source)]
            return max(sheets, key=merit) if sheets[1:] else sheets[0]

        limits.check_unpacked(source, "bytes", size, len(data))

        def member(pattern: str) -> bytes:
            name = next((name for name in names if re.fullmatch(pattern, name)), None)
            return _read(archive.open(name), source, len(data)) if name else b""

        # Only the top metadata.yaml counts: provenance holds those of other artifacts.
        if kind := re.search(rb"^type: *(\S+)", member(r"[^/]+/metadata\.yaml"), re.MULTILINE):
            return Blob(source, member(r"[^/]+/data/(feature-table\.biom|taxonomy\.tsv)"), kind[1].decode())
    raise NotATable(
        f"{source} is a zip archive, not a table. If it holds profiles, unpack it and give the folder."
    )


def _sheets(data: bytes, source: str) -> Iterator[Grid]:
    """A workbook's visible sheets that hold anything."""
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        sheet.reset_dimensions()  # Some writers state them wrongly.
        text = io.StringIO()
        csv.writer(text, delimiter="\t").writerows(sheet.iter_rows(values_only=True))
        named = source if len(book.worksheets) == 1 else f"{source} (sheet {sheet.title!r})"
        # Excel holds a date as its midnight.
        if grid := to_grid(_composed(text.getvalue().replace(" 00:00:00", "")), named):
            yield grid
