import io
import json
import os
import re
import shlex
import subprocess
import sys

import pandas as pd
import pytest

import phenotax
from phenotax.io.sheets import read_metadata


def imported_by(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "phenotax", *map(str, arguments)],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}


def test_train_then_predict(command, files, trained, tmp_path):
    status, output, messages = command("train", *files, "--out", tmp_path / "out")
    assert (status, output) == (0, "")
    assert "80 samples and 120 features" in messages
    assert f"{trained.metrics['auc']:.3f}" in messages
    assert {path.name for path in (tmp_path / "out").glob("[!.]*")} == {
        "model.phenotax", "predictions.tsv", "splits.tsv", "metrics.json", "importance.tsv", "report.html", "figures",
        "associations.tsv", "cohort.tsv",
    }  # fmt: skip
    metrics = json.loads((tmp_path / "out" / "metrics.json").read_text("utf-8"))
    assert metrics["auc"] == trained.metrics["auc"]
    assert (
        metrics["command"] == "phenotax train counts.tsv --metadata sheet.tsv --label label --model ensemble"
    )
    status, output, messages = command("predict", tmp_path / "out" / "model.phenotax", *files)
    frame = pd.read_csv(io.StringIO(output), sep="\t")
    assert list(frame)[:5] == ["sample_id", "predicted", "p_control", "p_case", "coverage"]
    assert "Scored 80 of 80" in messages
    assert "AUC" in messages
    assert "classes: control, case" in command("inspect", tmp_path / "out" / "model.phenotax")[1]


def test_predict_and_help_load_no_heavy_library(trained, files, tmp_path):
    trained.model.save(tmp_path / "model.phenotax")
    loaded = imported_by("predict", tmp_path / "model.phenotax", files[0], "--explain", *files[1:])
    assert "numpy" in loaded
    assert not loaded & {"jax", "sklearn", "matplotlib"}
    assert not imported_by("train", "--help") & {"numpy", "pandas"}


def test_the_demo_says_that_it_is_simulated(command, tmp_path):
    status, _, messages = command("demo", "--out", tmp_path)
    assert status == 0
    assert "simulated" in messages
    assert "simulated" in (tmp_path / "report.html").read_text("utf-8")
    assert len(pd.read_csv(tmp_path / "new-predictions.tsv", sep="\t").dropna(subset="predicted")) == 10


def test_simulate_augment_convert_and_compare(command, tmp_path):
    assert (
        command("simulate", "--out", tmp_path, "--classes", 3, "--samples-per-class", 10, "--e1", 0.1)[0] == 0
    )
    cohort = [tmp_path / "table.tsv", "--metadata", tmp_path / "metadata.tsv", "--label", "label"]
    assert "60 samples" in command("augment", *cohort, "--out", tmp_path / "more")[2]
    assert command("convert", cohort[0], "--out", tmp_path / "table.biom")[0] == 0
    assert json.loads(command("inspect", tmp_path / "table.biom", "--json")[1])["samples"] == 30
    models = ("--model", "ensemble", "--model", "naive-bayes+A")
    assert "Minus ensemble" in command("compare", *cohort, *models, "--no-report", "--out", tmp_path)[2]
    assert pd.read_csv(tmp_path / "comparison.tsv", sep="\t").model.tolist() == ["ensemble", "naive-bayes+A"]


def test_compare_shows_and_writes_each_models_checks(command, tmp_path):
    assert command("demo", "--out", tmp_path, "--no-report")[0] == 0
    cohort = [tmp_path / "table.tsv", "--metadata", tmp_path / "metadata.tsv", "--label", "label"]
    checks = ["--covariate", "age", "--permutations", 2, "--prevalence", 0.1, "--folds", 2, "--repeats", 1]
    said = command(
        "compare", *cohort, "--model", "ensemble", "ridge", *checks, "--no-report", "--out", tmp_path / "c"
    )[2]
    assert [said.count(text) for text in ("the microbiome adds", "Permutation test", "10% prevalence")] == [
        2,
        2,
        4,
    ]
    for model in json.loads((tmp_path / "c" / "metrics.json").read_text("utf-8"))["models"]:
        assert model["covariates"]["scores"]["microbiome"]["score"] == model["auc"]
        assert model["permutation"]["permutations"] == 2
        assert model["predictive_values"]["prevalence"] == 0.1


TABLE = "feature\ta\tb\tc\td\nx\t1\t2\t3\t4\ny\t4\t3\t2\t1\n"
SHEET = "id\tlabel\na\tp\nb\tp\nc\tq\nd\tq\n"


@pytest.mark.parametrize(
    ("table", "sheet", "named"),
    [
        (TABLE, "id\tlabel\nk\tp\nl\tq\n", ["sheet.tsv", "'k'"]),
        (TABLE, SHEET.replace("q", "p"), ["sheet.tsv", "'p'"]),
        (TABLE, SHEET.replace("label", "disease"), ["sheet.tsv", "'disease'"]),
        (TABLE, SHEET + "a\tq\n", ["sheet.tsv", "'a'"]),
        (TABLE.replace("\t3\t2", "\t-3\t2"), SHEET, ["table.tsv", "'b'", "'y'"]),
        (TABLE.replace("\t3\t2", "\t\t2"), SHEET, ["table.tsv", "'b'", "'y'"]),
        (TABLE.replace("\td", "\tc"), SHEET, ["table.tsv", "'c'"]),
    ],
)
def test_bad_input_gets_status_2_and_its_place(command, write, tmp_path, table, sheet, named):
    inputs = (write(table), "--metadata", write(sheet, "sheet.tsv"), "--label", "label")
    status, output, messages = command("train", *inputs, "--out", tmp_path / "out")
    assert (status, output) == (2, "")
    assert not [name for name in named if name not in messages]
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "extra", [["--model", "oracle"], ["--folds", "many"], ["--epochs", "3"], ["--nothing"]]
)
def test_a_bad_option_gets_status_2(command, files, tmp_path, extra):
    status, _, messages = command("train", *files, *extra, "--out", tmp_path / "out")
    assert status == 2
    assert extra[0] in messages


def test_an_input_is_never_the_output(command, trained, files, tmp_path):
    trained.model.save(model := tmp_path / "model.phenotax")
    before = files[0].read_bytes()
    assert command("predict", model, files[0], "--out", files[0])[0] == 2
    assert command("convert", files[0], "--out", files[0])[0] == 2
    assert files[0].read_bytes() == before


def test_names_stay_text_in_the_terminal_and_in_tables(command, files, planted, tmp_path):
    names = {"case": "=1+1 [bold]\x1b[2J", "control": "対照 <b>"}
    planted[1].replace({"label": names}).to_csv(files[2], sep="\t", index=False)
    _, _, messages = command("train", *files, "--no-report", "--out", tmp_path / "out")
    assert "[bold]\\x1b[2J" in messages
    assert "\x1b" not in messages
    assert "\t=" not in (tmp_path / "out" / "predictions.tsv").read_text()
    assert set(read_metadata(tmp_path / "out" / "predictions.tsv").cells["true"]) == set(names.values())


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
def test_a_terminal_shows_progress(files, tmp_path):
    screen, terminal = os.openpty()
    arguments = [sys.executable, "-m", "phenotax", "train", *files, "--no-report", "--out", tmp_path / "out"]
    with subprocess.Popen(arguments, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        shown = b""
        while b"Results are in" not in shown and b"Error" not in shown:
            shown += os.read(screen, 4096)
    assert b"11/11" in shown


def test_predict_writes_only_what_its_name_promises_and_harms_no_other_file(
    command, trained, files, tmp_path
):
    trained.model.save(model := tmp_path / "model.phenotax")
    for name in ("calls.xlsx", "calls.html", "sheet.tsv"):
        assert command("predict", model, files[0], "--out", tmp_path / name)[0] == 2
    assert files[2].read_text().startswith("sample_id\tlabel") and not list(tmp_path.glob("calls.*"))
    for _ in range(2):
        assert command("predict", model, files[0], "--out", tmp_path / "calls.csv")[0] == 0
    assert len(pd.read_csv(tmp_path / "calls.csv").p_case) == 80


def test_predictions_on_a_screen_hold_no_escapes(command, trained, planted, tmp_path, monkeypatch):
    trained.model.save(model := tmp_path / "model.phenotax")
    planted[0][:2].set_axis(["a\x1b[2J", "b"]).to_csv(tmp_path / "new.csv")
    assert "a\x1b[2J\t" in command("predict", model, tmp_path / "new.csv")[1]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "a\\x1b[2J\t" in command("predict", model, tmp_path / "new.csv")[1]


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
def test_a_closed_output_gets_a_message(trained, files, tmp_path):
    trained.model.save(model := tmp_path / "model.phenotax")
    arguments = ["sh", "-c", '"$@" >&-', "sh", sys.executable, "-m", "phenotax", "predict", model, files[0]]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert done.returncode == 2 and done.stderr.endswith("Error: Standard output is closed.\n")


@pytest.mark.parametrize(
    "error",
    [MemoryError(), ImportError("a.so: failed to map segment"), RuntimeError("can't start new thread")],
)
def test_too_little_memory_gets_a_message(command, files, monkeypatch, error):
    def fail(*arguments):
        raise error

    monkeypatch.setattr("phenotax.api.train.read_cohort", fail)
    assert command("train", *files)[::2] == (
        1,
        "Error: Out of memory. Try fewer --jobs, or a higher --rank.\n",
    )


def test_a_run_at_chance_names_no_taxa_and_predict_repeats_that(command, files, planted, tmp_path):
    planted[1].assign(label=["a", "b"] * 40)[1:].to_csv(files[2], sep="\t", index=False)
    messages = command("train", *files, "--out", tmp_path / "out")[2]
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "Finding (chance)" in messages and "Leading taxa" not in messages and "Fabula" not in page
    assert "no row in sheet.tsv" in page and str(tmp_path) not in page
    assert "Finding (chance)" in command("predict", tmp_path / "out" / "model.phenotax", files[0])[2]


def test_a_second_run_into_the_same_folder_is_refused(files, planted, tmp_path):
    second = []

    def start_another(done, total):
        if done == 1:
            arguments = [sys.executable, "-m", "phenotax", "train", *files, "--out", tmp_path / "out"]
            second.append(subprocess.run(arguments, capture_output=True, text=True))

    phenotax.train(*planted, "label", out=tmp_path / "out", report=False, progress=start_another)
    assert second[0].returncode == 2 and "Another run" in second[0].stderr
    assert phenotax.load(tmp_path / "out" / "model.phenotax").classes == ("control", "case")


def test_the_help_of_train_starts_with_what_most_runs_need(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    flags = re.findall(r"^│ (--[a-z-]+)", command("train", "--help")[1], re.MULTILINE)
    assert flags[:3] == ["--metadata", "--label", "--out"] and len(flags) == len(set(flags))
    assert flags.index("--also") < 10 < flags.index("--layers")


def test_without_a_label_the_columns_are_listed(command, files):
    status, _, said = command("train", *files[:3])
    assert status == 2 and "--label COLUMN" in said and "'label'" in said


def test_the_recorded_command_runs_with_a_class_that_starts_with_a_dash(
    planted, command, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    planted[0].to_csv("table.csv")
    planted[1].replace({"case": "+ve", "control": "-ve"}).to_csv("sheet.csv", index=False)
    recorded = phenotax.train("table.csv", "sheet.csv", "label", positive="-ve", report=False).metrics[
        "command"
    ]
    assert command(*shlex.split(recorded)[1:], "--no-report")[0] == 0
