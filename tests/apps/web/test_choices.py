"""In headless Chromium: which sheet is used, and what becomes of its classes."""

import json
import zipfile

import pytest
from browsing import MARKUP, download, drop, fill, go, listed, repeat, run, settle, use_the_model
from playwright.sync_api import expect


@pytest.fixture
def sheet(planted, tmp_path):
    """Write the small cohort's sheet, or these rows of it, with other columns."""

    def written(name, rows=slice(None), **columns):
        frame = planted[1][["sample_id", "age"]].assign(**columns)[rows]
        frame.to_csv(tmp_path / name, sep="\t", index=False)
        return tmp_path / name

    return written


@pytest.fixture
def diagnosis(planted):
    """The cases have three diseases."""
    label = planted[1]["label"]
    return label.where(label == "control", ["CD", "UC", "CD", MARKUP] * 20)


@pytest.fixture
def using(open_tab, trained, files, tmp_path):
    """A tab with a model and the profiles."""
    trained.model.save(tmp_path / "model.phenotax")
    page = open_tab()
    go(page, "Use a model", "predict")
    drop(page, tmp_path / "model.phenotax", files[0])
    return page


def choose(page, **choices):
    for value, choice in choices.items():
        page.locator(f".classes select[data-name='{value}']").select_option(label=choice)
        settle(page)


def test_a_corrected_sheet_replaces_the_first_unless_it_is_another_studys(open_tab, planted, files, sheet):
    page = open_tab()
    drop(page, files[0], files[2])
    page.select_option("#label", "label")
    drop(page, sheet("corrected.tsv", slice(70), label=planted[1]["label"]))
    assert listed(page) == {"counts.tsv": "table", "sheet.tsv": "unused", "corrected.tsv": "metadata"}
    expect(page.locator("#sizes .value").first).to_have_text("70")
    page.get_by_role("button", name="Use it too, as another study's").click()
    expect(page.locator("#role-2")).to_have_value("metadata")
    assert listed(page)["corrected.tsv"] == "metadata"
    settle(page)


def test_adapting_asks_for_a_sheets_column_and_says_which_labels_it_used(using, planted, sheet):
    label = planted[1]["label"]
    go(using, "Adapt", "adapt")
    drop(using, sheet("controls.tsv", label == "control", diagnosis=label))
    using.click("#run")
    expect(using.locator("#field-label .problem")).to_contain_text("Choose the sheet's column")
    using.select_option("#label", "diagnosis")
    run(using)
    expect(using.locator("#labelled")).to_contain_text("40 “control”.")
    go(using, "Back to the files and options", "adapt")
    using.select_option("#label", label="None: adapt without labels")
    run(using)
    expect(using.locator("#labelled")).to_contain_text("none")


def test_nothing_of_the_demo_stays_with_the_users_files(open_tab, files):
    page = open_tab()
    page.get_by_role("button", name="Try the demo").click()
    fill(page, "Testing", folds=2, repeats=1)
    run(page)
    use_the_model(page)
    go(page, "Train a model", "train")
    drop(page, files[0], files[2])
    assert list(listed(page)) == ["counts.tsv", "sheet.tsv"]
    assert (page.input_value("#label"), page.input_value("#folds")) == ("", "")
    page.select_option("#label", "label")
    fill(page, "Testing", folds=2, repeats=1)
    run(page)
    use_the_model(page)
    assert "table" not in listed(page).values()


def test_classes_are_merged_by_choosing_and_each_label_keeps_its_own(
    open_tab, files, sheet, diagnosis, command, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    page = open_tab()
    drop(page, files[0], sheet("people.tsv", diagnosis=diagnosis))
    page.select_option("#label", "diagnosis")
    choose(page, UC="Merge with CD", **{MARKUP: "Leave out"})
    expect(page.locator("#positive option")).to_have_text(["Find it for me", "CD or UC", "control"])
    page.select_option("#positive", "CD or UC")
    page.get_by_label("New name of CD").fill("IBD")
    page.keyboard.press("Tab")
    page.select_option("#label", "age")
    expect(page.locator("#understood")).to_contain_text("The label is a number")
    page.select_option("#label", "diagnosis")
    expect(page.locator("#positive option")).to_have_text(["Find it for me", "IBD", "control"])
    fill(page, "Testing", folds=2, repeats=1)
    run(page)
    with zipfile.ZipFile(download(page, "Download all results")) as results:
        metrics = json.loads(results.read("metrics.json"))
    assert (metrics["classes"], metrics["samples"]) == (["control", "IBD"], (diagnosis != MARKUP).sum())
    repeat(page, command)


def test_classes_that_a_model_lacks_are_chosen_for_each_screen(using, sheet, diagnosis):
    go(using, "Validate", "validate")
    drop(using, sheet("people.tsv", diagnosis=diagnosis))
    using.select_option("#label", "diagnosis")
    expect(using.locator("#field-relabel .problem")).to_contain_text("the model knows only")
    choose(using, CD="Count as case", UC="Count as case", **{MARKUP: "Leave out"})
    run(using)
    assert "--relabel CD=case --relabel UC=case" in using.text_content("#command")
    go(using, "Adapt the model", "adapt")
    using.select_option("#label", "diagnosis")
    expect(using.locator("#field-relabel .problem")).to_contain_text("the model knows only")
    assert {one.input_value() for one in using.locator(".classes select").all()} == {""}


def test_options_that_clash_are_refused_before_train_is_pressed(open_tab, files):
    page = open_tab()
    drop(page, files[0], files[2])
    fill(page, "Model", panel=5)
    page.keyboard.press("Tab")
    page.select_option("#model", "forest")
    expect(page.locator("#field-panel .problem")).to_contain_text("formula of its own")
    page.fill("#panel", "")
    page.keyboard.press("Tab")
    fill(page, "Model settings", epochs=3)
    page.keyboard.press("Tab")
    page.select_option("#label", "label")
    expect(page.locator("#field-epochs .problem")).to_contain_text("The model forest doesn't use Epochs")
    settle(page)
