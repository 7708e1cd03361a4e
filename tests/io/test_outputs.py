import errno
import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import phenotax
from phenotax import InputError
from phenotax.io.outputs import LEDGER, LOCK, OutputFolder


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_text() for p in folder.rglob("[!.]*") if p.is_file()}


def writing(**texts):
    return lambda draft: [(draft / name).write_text(text) for name, text in texts.items()]


def failing(error):
    def write(draft):
        (draft / "half").write_text("half")
        raise error

    return write


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mine").write_text("notes")
    OutputFolder(tmp_path, "train", []).replace(writing(model="old"), writing(report="old"))
    return OutputFolder(tmp_path, "train", ["model", "report"])


def test_stale_results_go_and_other_files_stay(folder):
    folder.replace(writing(model="new"))
    assert contents(folder.path) == {"mine": "notes", "model": "new"}


@pytest.mark.parametrize("stage", [0, 1])
def test_a_full_disk_leaves_earlier_results_whole(folder, stage):
    with pytest.raises(OSError, match="full"):
        folder.replace(*[writing(model="new")][:stage], failing(OSError(errno.ENOSPC, "full")))
    assert contents(folder.path) == {"mine": "notes", "model": "old", "report": "old"}


def test_the_model_is_in_place_before_the_report_and_outlives_its_failure(folder):
    def report(draft):
        assert contents(folder.path)["model"] == "new"
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        folder.replace(writing(model="new"), report)
    assert contents(folder.path) == {"mine": "notes", "model": "new"}


def test_files_of_the_user_or_another_command_are_not_replaced(folder):
    with pytest.raises(InputError, match="'mine'"):
        OutputFolder(folder.path, "train", ["mine"])
    with pytest.raises(InputError, match="'report'"):
        OutputFolder(folder.path, "compare", ["report"])
    with pytest.raises(InputError, match="not a writable folder"):
        OutputFolder(folder.path / "mine" / "out", "train", [])


def test_a_result_that_the_user_has_overwritten_is_theirs(folder):
    (folder.path / "report").write_text("my own report")
    folder.replace(writing(model="new"))
    assert contents(folder.path)["report"] == "my own report"


def test_a_ledger_cannot_reach_outside_its_folder(tmp_path):
    (tmp_path / "thesis").write_text("text")
    OutputFolder(tmp_path / "out", "train", []).replace(writing(thesis="text"))
    ledger = json.loads((tmp_path / "out" / LEDGER).read_text().replace('"thesis"', '"../thesis"'))
    (tmp_path / "out" / LEDGER).write_text(json.dumps(ledger))
    OutputFolder(tmp_path / "out", "train", []).replace(writing(model="new"))
    assert (tmp_path / "thesis").exists()


def test_drafts_of_a_killed_run_go_with_the_next(folder):
    drafts = []
    folder.replace(drafts.append)
    drafts[0].mkdir(parents=True)
    (drafts[0] / "half").write_text("half")
    folder.replace(writing(model="new"))
    assert contents(folder.path) == {"mine": "notes", "model": "new"}


def test_a_file_in_the_way_of_a_later_stage_leaves_earlier_results_whole(folder):
    with pytest.raises(InputError, match="'mine'"):
        folder.replace(writing(model="new"), writing(mine="new"))
    assert contents(folder.path) == {"mine": "notes", "model": "old", "report": "old"}


def test_an_edited_figure_is_noticed_before_any_fit(planted, tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / "roc.svg").write_text("edited")
    with pytest.raises(InputError, match=r"roc\.svg"):
        phenotax.train(*planted, "label", out=tmp_path, progress=lambda *_: pytest.fail("a fit began"))


@pytest.fixture
def hold_open(monkeypatch):
    """Open a file, as Excel does. Only Windows then refuses to move it, so elsewhere that is imitated."""
    held, move = {}, Path.replace

    def as_on_windows(source, target):
        if held.keys() & {source, target}:
            raise PermissionError(errno.EACCES, "It is being used by another process")
        return move(source, target)

    if sys.platform != "win32":
        monkeypatch.setattr(Path, "replace", as_on_windows)
    yield lambda path: held.update({path: path.open("rb")})
    for file in held.values():
        file.close()


def test_a_result_that_is_open_elsewhere_is_noticed_before_any_work(planted, trained, tmp_path, hold_open):
    trained.save(tmp_path)
    phenotax.predict(trained.model, planted[0], out=tmp_path / "calls.csv")
    hold_open(tmp_path / "importance.tsv")
    hold_open(tmp_path / "calls.csv")
    with pytest.raises(InputError, match=r"importance\.tsv can't be replaced.*Excel"):
        phenotax.train(*planted, "label", out=tmp_path, progress=lambda *_: pytest.fail("a fit began"))
    with pytest.raises(InputError, match=r"calls\.csv can't be replaced"):
        phenotax.predict(trained.model, planted[0], out=tmp_path / "calls.csv")


def test_a_refused_run_leaves_no_folder(planted, tmp_path):
    with pytest.raises(InputError, match="--subject"):
        phenotax.train(*planted, "label", out=tmp_path / "runs" / "first", subject="no such column")
    assert not list(tmp_path.iterdir())


def test_a_table_whose_name_is_not_unicode_gets_its_results(planted, tmp_path):
    table = replace(phenotax.read_table(planted[0]), source="t\udce4ble.tsv")
    phenotax.train(table, planted[1], "label", out=tmp_path, folds=2, repeats=1)
    assert json.loads((tmp_path / "metrics.json").read_text("utf-8"))["source"] == "t?ble.tsv"


@pytest.mark.parametrize("code", ["ENOLCK", "EOPNOTSUPP", "ENOSYS"])
def test_results_are_written_on_a_disk_without_locks(planted, tmp_path, monkeypatch, code):
    def refuse(*_):
        raise OSError(getattr(errno, code), "no locks")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / LOCK).touch()  # As a run on a machine that has locks leaves it
    for seed in (0, 1):
        phenotax.train(*planted, "label", out=tmp_path / "out", folds=2, repeats=1, report=False, seed=seed)
        assert json.loads((tmp_path / "out" / "metrics.json").read_text("utf-8"))["seed"] == seed
