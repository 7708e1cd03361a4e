"""Compression, archives, workbooks and standard input."""

import bz2
import gzip
import io
import json
import sys
import tarfile
import zipfile
from pathlib import Path

import openpyxl
import pytest

from phenotax.errors import InputError
from phenotax.io import limits
from phenotax.io.read import read_table
from phenotax.io.sheets import read_metadata

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FIXTURES = Path(__file__).parent / "fixtures"
TABLE = b"feature\tS1\tS2\nOtu1\t1\t2\nOtu2\t3\t4\n"
VALUES = [[1, 3], [2, 4]]


def profile(reads):
    return f"100\t{reads}\t0\tR\t1\troot\n100\t{reads}\t{reads}\tD\t2\t  Bacteria\n".encode()


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(files, mode="w:gz"):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


def workbook(path, rows, merges=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for merge in merges:
        book.active.merge_cells(merge)
    book.save(path := path / "book.xlsx")
    return path


@pytest.mark.parametrize("packed", [bz2.compress(TABLE, 1), bz2.compress(TABLE, 5), zstd.compress(TABLE)])
def test_compression_changes_nothing(write, packed):
    assert read_table(write(packed)).values.tolist() == VALUES
    with pytest.raises(InputError, match="damaged or cut short"):
        read_table(write(packed[:-8]))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_of_one_file_is_that_file(write, pack):
    assert read_table(write(pack({"x/t.tsv": TABLE, "__MACOSX/._t.tsv": b"\0"}))).values.tolist() == VALUES
    assert read_metadata(write(pack({"metadata.csv": b"id,label\na,b\n"}))).cells["label"].tolist() == ["b"]


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_is_read_like_a_folder(write, tmp_path, pack):
    files = {"../run/a.kreport": profile(5), "run/b.kreport.gz": gzip.compress(profile(7))}
    files |= {"README": b"Hello", "run/old/a.kreport": profile(9), "run/all.zip": zipped(files)}
    table = read_table(path := write(pack(files)))
    assert (table.samples, table.values.tolist()) == (("a", "b"), [[5], [7]])
    assert any("Passed over 3 files" in str(note) for note in table.notes)
    assert list(tmp_path.iterdir()) == [path]
    assert read_table([path, write(profile(2), "c.kreport")]).to_frame().loc["c"].tolist() == [2]


def test_an_archive_cut_short_is_refused(write):
    files = {f"{name}.kreport": profile(5) for name in "abc"}
    for cut in (zipped(files)[:-30], tarred(files)[:-30], tarred(files, "w")[:2048]):
        with pytest.raises(InputError, match="damaged or cut short"):
            read_table(write(cut))


def test_inspect_names_a_damaged_list_of_members(write, command):
    status, _, message = command("inspect", write(zipped({"t.tsv": TABLE}).replace(b"PK\1\2", b"PK\0\0")))
    assert (status, "damaged" in message) == (2, True)


def test_a_sheet_is_never_guessed_among_an_archives_files(write):
    with pytest.raises(InputError, match="archive of several files"):
        read_metadata(write(zipped({"t.tsv": TABLE, "sheet.csv": b"id,label\nS1,b\n"})))


def test_limits_apply_before_a_member_is_opened(write, monkeypatch):
    path = write(zipped({"a.tsv": b"0" * 600, "b.tsv": b"0" * 600}))
    monkeypatch.setitem(limits.LIMITS, "bytes", 1000)
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        read_table(path)


@pytest.mark.parametrize("name", ["book.xls", "book.ods"])
def test_other_workbooks_are_read_with_merged_cells_filled(write, name):
    assert read_table(FIXTURES / name).to_frame()["ASV2"].to_dict() == {"S1": 0, "S2": 5, "S3": 6, "S4": 0}
    cells = read_metadata(FIXTURES / name).cells
    assert (cells["cage"].tolist(), cells["age"].tolist()) == (list("AABB"), ["31", "7", "45", "52.5"])
    data = (FIXTURES / name).read_bytes()
    with pytest.raises(InputError, match="damaged or cut short"):
        read_table(write(data[: len(data) // 2]))


def test_merged_titles_and_headings_are_not_data(tmp_path):
    rows = [["Our mice"], ["sample", "Housing"], [None, "cage", "room"], ["a", "A", 1], ["b", None, 2]]
    cells = read_metadata(workbook(tmp_path, rows, ["A1:C1", "A2:A3", "B2:C2", "B4:B5"])).cells
    assert cells.to_dict("list") == {"sample": ["a", "b"], "cage": ["A", "A"], "room": ["1", "2"]}


def test_merged_groups_above_the_samples_are_not_the_header(tmp_path):
    rows = [
        [None, "Case", None, "Control"],
        ["OTU", "a", "b", "c", "d"],
        ["Otu1", 1, 2, 3, 4],
        ["Otu2", 5, 6, 7, 9],
    ]
    assert read_table(workbook(tmp_path, rows, ["B1:C1", "D1:E1"])).samples == tuple("abcd")


def test_a_cell_in_the_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="spreadsheet cells"):
        read_table(tmp_path / "far.xlsx")


@pytest.mark.parametrize(
    ("data", "kind"), [(gzip.compress(TABLE, mtime=0), "table"), (b"id,label\na,x\nb,y\n", "metadata")]
)
def test_a_dash_is_standard_input(command, monkeypatch, data, kind):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
    status, out, _ = command("inspect", "-", "--json")
    found = json.loads(out)
    assert (status, found["kind"], found["samples"], found["source"]) == (0, kind, 2, "standard input")
