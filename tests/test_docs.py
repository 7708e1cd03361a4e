import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import phenotax
from phenotax import options
from phenotax.api.results import Comparison, Result
from phenotax.checks import CHECKS
from phenotax.notices.notice import REGISTRY
from phenotax.report.figures.catalogue import NAMES

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "benchmarks" / "README.md", *sorted(DOCS.rglob("*.md"))]
OUTPUTS = (DOCS / "reference" / "outputs.md").read_text("utf-8")
# A program that a test starts must find this installation's `phenotax` command.
ENVIRONMENT = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, *languages):
    """Those in `sh` and `python` are run. Those in `bash` and `py` need other programs, files or edits."""
    return re.findall(
        rf"^```({'|'.join(languages)})\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL
    )


@pytest.fixture(scope="module")
def practice_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files") / "practice"
    subprocess.run([sys.executable, ROOT / "examples" / "practice.py", folder], check=True)
    return folder


@pytest.fixture
def practice(practice_files, tmp_path, monkeypatch):
    """A fresh copy of the practice files, as the working folder."""
    monkeypatch.chdir(shutil.copytree(practice_files, tmp_path / "practice"))
    return Path.cwd()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh", "python")], ids=name_of)
def test_examples_run_in_order_and_do_what_their_page_says(page, command, practice):
    names = {}
    for language, code in blocks(page, "sh", "python"):
        if language == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            status, _, messages = command(*arguments)
            assert (program, status) == ("phenotax", 0), messages
    runs = {path.parent.name: json.loads(path.read_text("utf-8")) for path in practice.glob("*/metrics.json")}
    assert runs
    for metrics in runs.values():
        assert metrics.keys() - set(re.findall(r"`(\w+)`", OUTPUTS)) == set()
    if page.name == "several-studies.md":
        check_that_adapting_finds_the_missed_cases(runs["outside"], runs["adapted"])


def check_that_adapting_finds_the_missed_cases(before, after):
    assert "shifted-table" in [finding["code"] for finding in before["findings"]]
    assert before["auc"] > 0.8 and before["sensitivity"] < 0.7
    assert 1 - after["sensitivity"] < (1 - before["sensitivity"]) / 2


def test_the_readme_shows_what_the_demo_prints(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, _, messages = command("demo")
    [(_, shown)] = blocks(ROOT / "README.md", "text")
    number = r"\d\.\d+"
    assert status == 0
    for line in shown.splitlines():
        assert re.sub(number, "", line) in re.sub(number, "", messages.replace(os.sep, "/"))
    # Another machine's rounding may change a call or two.
    auc = r"AUC +(\S+)"
    assert float(re.search(auc, shown)[1]) == pytest.approx(float(re.search(auc, messages)[1]), abs=0.005)


def test_the_snakemake_workflow_validates_a_model(practice):
    if not (snakemake := shutil.which("snakemake")):
        pytest.skip("snakemake is not on PATH")
    workflow = [snakemake, "--snakefile", ROOT / "examples" / "snakemake" / "Snakefile", "--cores", "2"]
    done = subprocess.run(workflow, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    summary = pd.read_csv("workflow/summary.tsv", sep="\t", index_col="step")
    assert summary.index.tolist() == ["trained", "validated"] and (summary["low"] > 0.8).all()
    assert phenotax.load("workflow/trained/model.phenotax").classes


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        if heading:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_cited_scripts_and_options_exist(page):
    text = page.read_text("utf-8")
    for script in re.findall(r"\b(?:benchmarks|examples|scripts|src|tests)/[\w/]+\.py", text):
        assert (ROOT / script).exists()
    listed = set(re.findall(r"--[\w-]+", (DOCS / "reference" / "options.md").read_text("utf-8")))
    for arguments in re.findall(r"^phenotax (.*)", text, re.MULTILINE):
        assert set(re.findall(r"--[\w-]+", arguments)) <= listed


def test_the_generated_reference_is_current():
    for name, write in runpy.run_path(str(ROOT / "scripts" / "reference.py"))["PAGES"].items():
        assert (DOCS / "reference" / name).read_text("utf-8") == write(), "Run scripts/reference.py"


def test_the_reference_names_every_option_file_figure_and_finding():
    reference = "\n".join(page.read_text("utf-8") for page in (DOCS / "reference").glob("*.md"))
    verbs = [group for name, group in vars(options).items() if name.endswith("Options")]
    flags = {
        options.flag(f"no_{name}" if option.default is True else name)
        for group in (*verbs, options.Simulation)
        for name, option in options.described(group).items()
    }
    codes = {key.partition("/")[0] for key, kind in REGISTRY.items() if kind.gravity and key != "trained"}
    outputs = {name for check in CHECKS for name in (*check.OUTPUTS, *check.FIGURES)}
    names = {*Result.FILES, *Comparison.FILES, *NAMES, *outputs, *codes}
    assert "--keep-host" in flags and "shifted-table" in names
    assert flags - set(re.findall(r"--[\w-]+", reference)) == set()
    assert {name for name in names if f"`{name}`" not in reference} == set()
    assert {
        name for name in options.MODELS if f"`{name}`" not in (DOCS / "models.md").read_text("utf-8")
    } == set()


def test_the_site_builds_without_a_warning_and_can_be_searched(tmp_path):
    pytest.importorskip("mkdocs")
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    done = subprocess.run(build, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    sections = json.loads((tmp_path / "search" / "search_index.json").read_text("utf-8"))["docs"]
    for word, page in [
        ("longitudinal", "repeated-samples"),
        ("subgroup", "cases-and-controls"),
        ("Snakemake", "pipeline"),
    ]:
        assert any(word in one["text"] for one in sections if page in one["location"])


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


def test_the_r_examples_run_in_r(files, planted, tmp_path):
    needs = ["Rscript", "-e", "find.package(c('phyloseq', 'reticulate'))"]
    if not shutil.which("Rscript") or subprocess.run(needs, capture_output=True).returncode:
        pytest.skip("R with phyloseq and reticulate is not installed")
    examples = [code for _, code in blocks(DOCS / "python.md", "r")]
    script = [OBJECTS_IN_R, *examples, 'stopifnot(is.data.frame(calls)); write.csv(calls, "in-r.csv")']
    (tmp_path / "page.R").write_text("\n".join(script))
    environment = ENVIRONMENT | {"RETICULATE_PYTHON": sys.executable}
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
