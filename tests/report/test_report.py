"""The page and its figures, from real runs on small cohorts."""

import base64
import html
import json
import os
import re
import shutil
import subprocess
import sys
import zlib
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.metrics import average_precision_score, roc_auc_score

import phenotax
from phenotax.checks.training import Training
from phenotax.data.table import Tables
from phenotax.design.roles import Design
from phenotax.notices.notice import Notice
from phenotax.report import wording
from phenotax.report.figures import curves, profiles
from phenotax.report.focus import Focus
from phenotax.report.page import write_report
from phenotax.report.text import answer

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

ODD = ["<script>alert(1)</script>", "$5 & $6", '_a id="b" url(#c)', "乳酸菌 [x]", r"\$x^$"]
LONG = "an exceedingly long name that goes on and on " * 4


def cohort(labels, features=30, signal=4, **columns):
    """A table in which the samples of each label are rich in one feature, and its sheet."""
    rng = np.random.default_rng(0)
    names = [f"taxon{i}" for i in range(features)] if isinstance(features, int) else features
    counts = rng.poisson(rng.gamma(1, 40, (len(labels), len(names)))) + (np.arange(len(names)) == 0)
    if isinstance(labels[0], str):
        counts[np.arange(len(labels)), pd.factorize(np.array(labels))[0] % len(names)] += 20 * signal
    else:
        counts[:, 0] += (40 * signal * np.argsort(np.argsort(labels)) / len(labels)).astype(int)
    ids = [f"s{i:03}" for i in range(len(labels))]
    return pd.DataFrame(counts, ids, names), pd.DataFrame({"sample_id": ids, "label": labels, **columns})


def train(data, **options):
    return phenotax.train(*data, "label", **{"model": "ridge", "subject": "none", "jobs": 1} | options)


def as_network(result):
    """The result, with the records that a searched network leaves."""
    rng, tested = np.random.default_rng(0), result.evaluation.plan.splits[0].test
    epochs = [
        {"split": s, "epoch": e, "loss": s + 1 / e, "accuracy": 1 - 1 / e} for s in (0, 1) for e in (1, 2, 4)
    ]
    history = pd.DataFrame(epochs).assign(validation_loss=2.0)
    trials = pd.DataFrame(
        {"split": "a", "trial": [1, 2, 3], "score": [0.6, None, 0.8], "chosen": [False, False, True]}
    )
    training = Training(history, trials, [], rng.random((len(tested), 4)), tested)
    return changed(result, checks=(*result.outcome.checks[:-1], training))


def changed(result, about_run=None, **about_outcome):
    outcomes = (replace(result.outcome, **about_outcome),)
    return replace(result, evaluation=replace(result.evaluation, outcomes=outcomes, **about_run or {}))


def odd_names():
    studies = np.repeat([*ODD[:3], LONG], 20)
    data = cohort(
        [ODD[2], ODD[1]] * 40, [*ODD, LONG + "1" + LONG, LONG + "2" + LONG, "菌" * 60], origin=studies
    )
    data[1][ODD[3] + LONG] = np.where(np.arange(80) % 8 == 0, ODD[1], data[1]["label"] + "!")
    data[1]["age"] = np.arange(80) % 2 * 20 + np.arange(80) % 37
    return as_network(train(data, study="origin", covariate="age", permutations=3))


def compared():
    data, names = cohort(["case", "control"] * 20), ["ridge", "naive-bayes", "naive-bayes+A"]
    return phenotax.compare(*data, "label", model=names, subject="none", repeats=1, jobs=1)


def one_class_tested():
    data = cohort(["case", "control"] * 10)
    splits = data[1][["sample_id"]].assign(only=["test", "train"] * 3 + ["train"] * 14)
    return train(data, splits=splits)


def alone(*arguments, features=30, signal=4, **options):
    return lambda: train(cohort(*arguments, features, signal), **options)


CASES = {
    "plain": alone(["case", "control"] * 30),
    "no signal": alone(["case", "control"] * 30, signal=0),
    "12 samples": alone(["case", "control"] * 6),
    "one feature": alone(["case", "control"] * 10, features=1),
    "holdout": alone(["case", "control"] * 30, holdout=0.2),
    "one class tested": one_class_tested,
    "5 classes": alone(ODD * 8, repeats=1),
    "30 classes": alone([f"{LONG}{k}" for k in range(30)] * 4, folds=2, repeats=1),
    "numeric": alone(np.linspace(-2e7, 9e7, 50), repeats=1),
    "odd names": odd_names,
    "compared": compared,
}


@pytest.fixture(scope="module")
def runs():
    return {name: make() for name, make in CASES.items()}


@pytest.fixture(scope="module")
def folders(runs, tmp_path_factory):
    made = {name: tmp_path_factory.mktemp("report") for name in runs}
    for name, result in runs.items():
        result.save(made[name])
    return made


def page(folder):
    return (folder / "report.html").read_text("utf-8")


def words(folder):
    return html.unescape(re.sub("<[^>]*>", "", page(folder)))


def texts(folder, figure):
    root = ElementTree.parse(folder / "figures" / f"{figure}.svg")
    return [text.text for text in root.iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("case", CASES)
def test_each_figure_is_a_file_with_text_and_is_on_the_page(case, runs, folders):
    names, markup = runs[case].figures, page(folders[case])
    assert sorted(path.stem for path in (folders[case] / "figures").iterdir()) == sorted(names * 3)
    assert all(texts(folders[case], name) for name in names)
    at_chance = not answer.has_signal(Focus.of(runs[case].evaluation))
    lucky = {"importance", "abundance"} | (
        set() if (runs[case].associations.q < 0.05).any() else {"associations"}
    )
    assert markup.count("<svg") == len(set(names) - (lucky if at_chance else set()))
    assert "not a diagnostic" in markup
    assert not re.search(r"\b(nan|None)\b(?!\.| was)", words(folders[case]))
    tags = "".join(re.findall("<[^>]*>", re.sub(' data-message="[^"]*"', "", markup)))
    ids = re.findall(r' id="([^"]+)"', tags)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()#([^")]+)', tags)) <= set(ids)


@pytest.mark.parametrize("case", CASES)
def test_every_figures_table_holds_what_is_drawn(case, runs, folders):
    for name in runs[case].figures:
        table, ax = pd.read_table(folders[case] / "figures" / f"{name}.tsv"), runs[case].plot(name)
        known = table.select_dtypes("number").to_numpy(float).ravel()
        known = np.append(known[np.isfinite(known)], -1)  # A lower score is drawn at -1.
        known = np.log10(known[known > 0]) if name == "abundance" else known
        # Names stand in rows, and importance's bars have a marker beyond their end.
        axes = [0] if ax.spines["left"].get_visible() is False else [0, 1]
        is_data = name != "importance" and ax.spines["bottom"].get_visible()
        # Dashed lines are guides, and the thin ones of MetaNN's plots are fitted to the points.
        lines = [line for line in ax.lines if line.get_linewidth() > 1 and is_data]
        drawn = np.concatenate([[], *(line.get_xydata()[:, axes].ravel() for line in lines)])
        gaps = np.abs(drawn[np.isfinite(drawn), None] - known).min(axis=1, initial=np.inf)
        assert len(table) and (gaps <= 1e-5 * (1 + np.abs(known).max(initial=0))).all(), name


def test_the_tables_of_bars_and_grids_hold_their_sizes(runs):
    result = runs["plain"]
    bars = [path.vertices[1, 0] for path in result.plot("importance").collections[0].get_paths()]
    assert bars == pytest.approx(result.plotted("importance").importance.tolist())
    cells = result.plotted("confusion").pivot(index="true", columns="called", values="count")
    classes = result.metrics["classes"]
    assert cells.loc[classes, classes].to_numpy().tolist() == result.metrics["confusion_by_subject"]


def test_a_pdf_is_a_column_wide_with_real_text(folders):
    pdf = (folders["plain"] / "figures" / "roc.pdf").read_bytes()
    width = float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1])
    page = zlib.decompress(re.search(rb"stream\n(.*?)\nendstream", pdf, re.DOTALL)[1])
    assert width / 72 * 25.4 == pytest.approx(89, abs=0.1)
    assert "(False positive rate \\(1 – specificity\\)) Tj".encode("cp1252") in page


def test_a_report_by_itself_holds_each_figures_files(folders):
    page = (folders["plain"] / "report.html").read_text("utf-8")
    held = {
        name: base64.b64decode(data) for data, name in re.findall(r'base64,([^"]*)" download="([^"]*)"', page)
    }
    assert held == {file.name: file.read_bytes() for file in (folders["plain"] / "figures").iterdir()}


def test_figures_follow_what_ran(runs):
    names = {case: set(run.figures) for case, run in runs.items()}
    assert {"roc", "precision-recall", "confusion", "calibration", "decision", "importance"} <= names["plain"]
    assert names["numeric"] - names["plain"] == {"predicted", "errors"}
    assert names["compared"] - names["plain"] == {"models", "differences", "profiles-qq", "profiles-scatter"}
    extra = {"studies", "transfer", "covariates", "permutation", "search", "loss", "accuracy", "tsne"}
    assert names["odd names"] - names["plain"] == extra | {"pcoa-studies", "covariates-roc"}
    assert "importance" not in changed(runs["plain"], importance=None).figures


def test_the_answer_comes_first(runs, folders):
    metrics, text = runs["plain"].metrics, words(folders["plain"])
    low, high = metrics["intervals"]["auc"]
    parts = [
        "tells “case” from “control”",
        metrics["validation"],
        f"{metrics['auc']:.2f} 95% interval {low:.2f} to {high:.2f}",
    ]
    places = [text.index(part) for part in [*parts, "Findings", "ROC curve"]]
    assert places == sorted(places)
    assert "Simulated" not in text


def test_a_chance_result_claims_nothing(folders):
    text = words(folders["no signal"])
    assert "The prediction of “label” can't be told from chance." in text
    assert "Most important taxa" not in text


def test_a_confounder_and_simulation_are_in_the_summary(trained):
    summary = changed(trained, notices=(Notice("subject-missing", samples=9, column="<b>"),))._repr_html_()
    assert all(
        part in summary for part in ("but many samples had no subject", "simulated", "no &#39;&lt;b&gt;&#39;")
    )


def test_subjects_are_stated_as_fact_only_if_a_column_gave_them(runs):
    groups = np.arange(60) % 58
    for design, size in (
        (Design(groups, "profiles"), "60 samples treated as 58 subjects"),
        (Design(groups, "column", ("patient",), groups), "60 samples from 58 subjects"),
        (
            Design(groups // 2, "column", ("mouse", "cage"), groups),
            "60 samples from 58 subjects in 29 groups",
        ),
    ):
        assert size in changed(runs["plain"], {"design": design})._repr_html_()


def test_a_comparison_leads_with_the_best_model(runs, folders):
    best = runs["compared"].scores.set_index("model").auc.idxmax()
    assert f"Of 3 models, {best} has the best AUC" in words(folders["compared"])
    assert "naive-bayes+A" in runs["compared"]._repr_html_()


def test_methods_cite_only_what_ran(folders):
    plain, compared = words(folders["plain"]), words(folders["compared"])
    assert "ridge) penalty" in plain
    assert "phenotax train" in plain
    for work in ("Nadeau C", "Lo C, Marculescu"):
        assert work in compared
        assert work not in plain


def test_associations_are_not_pooled_over_a_guessed_batch(tmp_path):
    table, sheet = cohort(["case", "control"] * 30, diet=["meat"] * 30 + ["plants"] * 30)
    table.iloc[30:, 10:20] *= 30
    train((table, sheet), folds=2, repeats=1).save(tmp_path)
    text = words(tmp_path)
    assert "fitted alone" not in text and "pooled over" not in text
    assert "Single studies" not in text


def test_names_stay_text(runs, folders):
    folder = folders["odd names"]
    assert "<script" not in page(folder) + runs["odd names"]._repr_html_()
    assert set(ODD[1:]) <= set(texts(folder, "importance"))
    assert set(ODD[1:3]) <= set(texts(folder, "tsne"))  # In a legend, too.
    assert ODD[2] in re.findall(r">([^<]*)</text>", page(folder))


def test_output_is_the_same_whatever_the_users_style(runs, folders, tmp_path):
    with mpl.rc_context({"font.size": 30, "text.usetex": True, "savefig.bbox": "tight"}):
        before = dict(dict.items(mpl.rcParams))
        runs["odd names"].save(tmp_path)
        assert dict(dict.items(mpl.rcParams)) == before
    assert page(tmp_path) == page(folders["odd names"])


def test_a_large_cohort_gives_a_small_page(runs, tmp_path):
    result, times = runs["numeric"], 2000
    small, held_out = result.evaluation.cohort, result.outcome.held_out
    many = held_out.take(np.tile(np.arange(len(held_out.rows)), times))
    many = replace(many, rows=many.rows + np.arange(times).repeat(len(held_out.rows)) * len(small.y))
    cohort, design = (
        small.take(np.tile(np.arange(len(small.y)), times)),
        Design(np.arange(times * len(small.y))),
    )
    large = changed(result, {"cohort": cohort, "design": design}, held_out=many)
    write_report(large.evaluation, tmp_path)
    assert "1,500 of 100,000 are shown" in page(tmp_path)
    assert len(page(tmp_path)) < 2_000_000


def test_a_sparse_table_gives_the_same_figures(runs):
    result, cohort = runs["5 classes"], runs["5 classes"].evaluation.cohort
    table = replace(cohort.table, values=sparse.csr_array(cohort.table.values))
    other = changed(result, {"cohort": replace(cohort, tables=Tables({"taxa": table}))})
    for name, points in (
        ("abundance", lambda ax: ax.collections[0].get_sizes()),
        ("profiles-qq", lambda ax: ax.lines[1].get_xydata()),
    ):
        assert points(other.plot(name)) == pytest.approx(points(result.plot(name)), abs=1e-5)


def test_draw_uses_the_given_axes_or_its_own(runs):
    result = runs["plain"]
    figure = Figure(figsize=(3, 2))
    ax = figure.add_subplot()
    assert result.plot("confusion", ax=ax) is ax
    assert figure.get_size_inches().tolist() == [3, 2]
    counts = sorted(int(text.get_text().split()[0]) for text in ax.texts)
    assert counts == sorted(np.ravel(result.metrics["confusion_by_subject"]))
    assert "sensitivity)</text>" in result.plot("roc")._repr_svg_()
    with pytest.raises(phenotax.InputError, match=r"no figure 'tsne'\. Choose from roc, "):
        result.plot("tsne")


def test_importing_loads_nothing_that_draws():
    code = "import sys, phenotax.report.page; print({'matplotlib', 'jinja2', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_curves_have_the_areas_that_scikit_learn_finds():
    rng = np.random.default_rng(0)
    positive = rng.random(300) < 0.3
    scores = (positive + rng.normal(size=300)).round(1)  # With ties.
    areas = [
        np.trapezoid(curve(scores, positive), curves.GRID)
        for curve in (curves.sensitivities, curves.precisions)
    ]
    assert areas == pytest.approx(
        [f(positive, scores) for f in (roc_auc_score, average_precision_score)], abs=0.005
    )


@pytest.mark.parametrize("case", ["no signal", "5 classes", "holdout"])
def test_the_roc_curve_has_the_reported_auc(case, runs):
    outcome = runs[case].outcome
    area = np.trapezoid(curves.roc_curves(outcome.held_out)[0].mean(axis=0), curves.GRID)
    assert area == pytest.approx(outcome["auc"].value, abs=0.005)


def test_adjusted_r2():
    # The correlation is 0.8, so 1 − 0.36 × 3/2.
    assert profiles.adjusted_r2(np.array([1, 2, 3, 4]), np.array([1, 3, 2, 4])) == pytest.approx(0.46)
    assert profiles.adjusted_r2(np.arange(4), np.ones(4)) is None


def test_wording():
    assert wording.distinct(["abcdefgh1stuvwxyz", "abcdefgh2stuvwxyz", "a\nb"], 8) == [
        "abcde…yz (1)",
        "abcde…yz (2)",
        "a b",
    ]
    assert wording.breadth(wording.shorten("菌" * 20, 10)) <= 10
    assert wording.fold("Peptostreptococcus stomatis", 24) == "Peptostreptococcus\nstomatis"
    assert [wording.percent(share) for share in (0, 0.001, 0.999, 1)] == ["0%", "<1%", ">99%", "100%"]
    assert [wording.number(value) for value in (-0.001, -0.5, None)] == ["0.00", "−0.50", "–"]


@pytest.fixture
def browse(tmp_path):
    """Open a file in headless Chromium, and return its DOM, its console's lines and the page's requests."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --enable-logging=stderr --dump-dom"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    log = tmp_path / "network.json"

    def browse(path):
        command = [
            chromium,
            *flags.split(),
            f"--user-data-dir={tmp_path / 'profile'}",
            f"--log-net-log={log}",
        ]
        done = subprocess.run(
            [*command, path.as_uri()], capture_output=True, encoding="utf-8", timeout=120, check=True
        )
        # The browser's own requests have no initiator. Those of a local file have the origin "null" or "file://".
        requests = re.findall(r'"initiator":"(?:null|file:).*', log.read_text("utf-8"))
        return done.stdout, re.findall(".*CONSOLE.*", done.stderr), requests

    return browse


def test_the_page_opens_with_no_error_and_no_request(browse, runs, folders):
    dom, console, requests = browse(folders["odd names"] / "report.html")
    assert dom.count("<svg") == len(runs["odd names"].figures)
    assert console == requests == []


def test_no_label_overlaps_or_is_cut_off(browse, folders, tmp_path):
    frames = [
        f'<iframe title="{case} at {width}" width="{width}" srcdoc="{html.escape(page(folder))}"></iframe>'
        for case, folder in folders.items()
        for width in (360, 1280)
    ]
    script = Path(__file__).with_name("report_layout.js").read_text("utf-8")
    sheet = tmp_path / "frames.html"
    sheet.write_text(
        f'<!doctype html><meta charset="utf-8">{"".join(frames)}<script>{script}</script>', "utf-8"
    )
    found = json.loads(html.unescape(re.search("<output>(.*)</output>", browse(sheet)[0])[1]))
    assert found["labels"] > 1000
    assert found["faults"] == []


def test_a_report_names_no_sample(planted, tmp_path):
    frame, metadata = planted
    frame = frame.rename(index=lambda name: f"secret-{name}").copy()
    metadata = metadata.assign(
        sample_id="secret-" + metadata["sample_id"], person=[f"secret{i}" for i in range(80)]
    )
    frame.iloc[0], metadata.loc[1, "label"] = 0, None
    result = phenotax.train(
        frame[:-1], metadata.drop(2), "label", where="person!=secret7", out=tmp_path / "train"
    )
    phenotax.validate(
        result.model, frame[:-1], metadata.drop(2), "label", where="person!=secret7", out=tmp_path / "v"
    )
    assert len(result.metrics["left_out"]) == 4 and "secret" in str(result.metrics["notes"])
    for folder in ("train", "v"):
        assert "secret" not in (tmp_path / folder / "report.html").read_text("utf-8")
