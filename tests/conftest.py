import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import phenotax
from phenotax.apps import cli
from phenotax.synthetic.simulation import planted_cohort

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real cohorts and files, which is not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    return folder


@pytest.fixture
def write(tmp_path):
    """Write text or bytes, exactly as given, to a temporary file and return its path."""

    def write_file(content, name="table.tsv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture(scope="session")
def planted():
    """A small cohort: counts with samples in rows, and its metadata."""
    table, metadata, _ = planted_cohort(samples=80, features=120, seed=1)
    return table.to_frame(), metadata


@pytest.fixture(scope="session")
def trained(planted):
    return phenotax.train(*planted, label="label")


@pytest.fixture
def files(planted, tmp_path):
    """The small cohort as the arguments of a command."""
    frame, metadata = planted
    frame.T.to_csv(tmp_path / "counts.tsv", sep="\t", index_label="feature")
    metadata.to_csv(tmp_path / "sheet.tsv", sep="\t", index=False)
    return [tmp_path / "counts.tsv", "--metadata", tmp_path / "sheet.tsv", "--label", "label"]


@pytest.fixture
def command(capsys):
    """Run the command line in this process, and give its status, output and messages."""

    def run(*arguments):
        status = cli.run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium, headless, driven by Playwright."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
