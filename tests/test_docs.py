import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from practice import write_practice_files

import phenotax
from phenotax import options
from phenotax.api.results import Comparison, Result
from phenotax.checks import CHECKS
from phenotax.notices.notice import REGISTRY
from phenotax.report.figures.catalogue import NAMES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(
        r"^```(sh(?=\nphenotax)|python)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL
    )


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run_in_order_and_write_their_files(page, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_practice_files(tmp_path)
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            status, _, messages = command(*arguments)
            assert (program, status) == ("phenotax", 0), messages
    assert list(tmp_path.glob("*/model.phenotax"))
    described = set(re.findall(r"`(\w+)`", "".join(page.read_text("utf-8") for page in PAGES)))
    for metrics in tmp_path.glob("*/metrics.json"):
        assert json.loads(metrics.read_text("utf-8")).keys() <= described
    if page.name == "tutorial.md":
        check_the_tutorials_story(tmp_path)


def check_the_tutorials_story(folder):
    before, after = (
        json.loads((folder / run / "metrics.json").read_text("utf-8")) for run in ("outside", "adapted")
    )
    assert [finding["code"] for finding in before["findings"]] == ["shifted-table"]
    assert before["auc"] > 0.9 and before["specificity"] < 0.7
    assert after["specificity"] > before["specificity"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        if heading:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_manual_names_every_option_file_figure_and_finding():
    manual = "\n".join(page.read_text("utf-8") for page in PAGES)
    verbs = [group for name, group in vars(options).items() if name.endswith("Options")]
    flags = {
        options.flag(f"no_{name}" if option.default is True else name)
        for group in (*verbs, options.Simulation)
        for name, option in options.described(group).items()
    }
    codes = {key.partition("/")[0] for key, kind in REGISTRY.items() if kind.gravity and key != "trained"}
    outputs = {name for check in CHECKS for name in (*check.OUTPUTS, *check.FIGURES)}
    names = {*Result.FILES, *Comparison.FILES, *NAMES, *outputs, *options.MODELS, *codes}
    assert "--keep-host" in flags and "shifted-table" in names
    assert flags - set(re.findall(r"--[\w-]+", manual)) == set()
    assert {name for name in names if f"`{name}`" not in manual} == set()


OBJECTS_IN_R = """
suppressMessages(library(phyloseq))
options(browser = function(file) stopifnot(file.exists(file)))
counts <- as.matrix(read.delim("counts.tsv", row.names = 1, check.names = FALSE))
taxa <- do.call(rbind, strsplit(gsub("[a-z]__", "", rownames(counts)), "|", fixed = TRUE))
rownames(counts) <- paste0("ASV", seq_len(nrow(counts)))
dimnames(taxa) <- list(rownames(counts), c("Kingdom", "Phylum", "Class", "Order", "Family", "Genus", "Species"))
sheet <- read.delim("sheet.tsv", row.names = 1)
people <- data.frame(diagnosis = factor(sheet$label), row.names = rownames(sheet))
physeq <- phyloseq(otu_table(counts, taxa_are_rows = TRUE), tax_table(taxa), sample_data(people))
new_physeq <- prune_samples(sample_names(physeq)[1:10], physeq)
"""


def test_the_r_page_runs_in_r(files, planted, tmp_path):
    needs = ["Rscript", "-e", "find.package(c('phyloseq', 'reticulate'))"]
    if not shutil.which("Rscript") or subprocess.run(needs, capture_output=True).returncode:
        pytest.skip("R with phyloseq and reticulate is not installed")
    blocks = re.findall(
        r"^```r\n(.*?)^```", (ROOT / "docs" / "r.md").read_text("utf-8"), re.MULTILINE | re.DOTALL
    )
    script = [OBJECTS_IN_R, *blocks, 'stopifnot(is.data.frame(calls)); write.csv(calls, "in-r.csv")']
    (tmp_path / "page.R").write_text("\n".join(script))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"RETICULATE_PYTHON": sys.executable, "PATH": path}
    done = subprocess.run(
        ["Rscript", "page.R"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0 and "Scored 10 of 10" in done.stderr, done.stderr

    frame, metadata = planted
    expected = phenotax.train(frame, metadata, "label", rank="genus", report=False).model.predict(frame[:10])
    calls = pd.read_csv(tmp_path / "in-r.csv")
    assert calls["sample_id"].tolist() == frame.index[:10].tolist()
    assert calls["p_case"].tolist() == pytest.approx(expected["p_case"].tolist(), abs=0.02)
    assert set(pd.read_csv(tmp_path / "from-matrix" / "predictions.tsv", sep="\t")["sample_id"]) == set(
        frame.index
    )
