"""In headless Chromium: the page never shows one person's call, or one model's, as another's."""

import csv

import pytest
from browsing import download, drag, drop, fill, go, listed, run, settle, use_the_model
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook


@pytest.fixture(scope="module")
def model(trained, tmp_path_factory):
    trained.model.save(path := tmp_path_factory.mktemp("given") / "model.phenotax")
    return path


@pytest.fixture(scope="module")
def served(serve, model):
    with serve(model) as served:
        yield served


@pytest.fixture
def patients(planted, tmp_path):
    """A file for each of three people."""
    for name, (_, counts) in zip(("Ada", "Ben", "Cy"), planted[0].iterrows(), strict=False):
        counts.rename(name).to_csv(tmp_path / f"{name}.tsv", sep="\t", index_label="feature")
    return [tmp_path / f"{name}.tsv" for name in ("Ada", "Ben", "Cy")]


def names(page):
    return page.locator(".calls tbody th").all_inner_texts()


def test_a_persons_page_and_list_stay_theirs_after_the_next_calls(open_tab, patients):
    page = open_tab()
    drop(page, patients[0])
    run(page)
    old_list = open_tab(page.url)
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Ada", exact=True).click()

    drop(page, patients[1])  # Onto the calls
    assert listed(page) == {"model.phenotax": "model", "Ben.tsv": "table"}
    run(page)
    assert names(page) == ["Ben"]

    opened.value.reload()
    expect(opened.value.locator("h1")).to_have_text("Sample Ada")
    with old_list.expect_popup() as again:
        old_list.get_by_role("link", name="Ada", exact=True).click()
    expect(again.value.locator("h1")).to_have_text("Sample Ada")
    assert "Ben" not in download(old_list, "As CSV").read_text()
    old_list.reload()
    assert names(old_list) == ["Ada"]
    old_list.get_by_role("link", name="See the latest").click()
    expect(old_list.locator(".calls tbody th")).to_have_text("Ben")


def test_files_add_up_until_they_have_been_used(open_tab, patients):
    page = open_tab()
    drop(page, patients[0])
    drop(page, patients[1])
    run(page)
    assert names(page) == ["Ada", "Ben"]
    page.go_back()
    expect(page.locator("#drop")).to_contain_text("Drop in the next samples")
    drop(page, patients[2])
    assert listed(page) == {"model.phenotax": "model", "Cy.tsv": "table"}


def test_a_drop_during_a_run_is_refused_and_a_second_enter_does_not_stop_it(open_tab, files, patients):
    page = open_tab()
    go(page, "Train a model", "train")
    drop(page, files[0], files[2])
    page.select_option("#label", "label")
    fill(page, "Testing", permutations=3000)
    page.press("#run", "Enter")
    expect(page.locator("#stop")).to_be_visible()
    page.keyboard.press("Enter")
    drag(page, patients[0])
    expect(page.locator(".problem")).to_contain_text("Those files were not taken")
    expect(page.locator("#fits")).to_contain_text("of 30,011 fits")
    expect(page.locator("#so-far")).not_to_have_text(page.inner_text("#so-far"))
    page.click("#stop")
    expect(page.locator("#run")).to_be_visible()
    assert list(listed(page)) == ["counts.tsv", "sheet.tsv"]


def test_the_calls_and_each_page_say_which_model_made_them(open_tab, files, patients):
    page = open_tab()
    drop(page, files[0])
    run(page)
    expect(page.locator("#sources")).to_contain_text(
        "From counts.tsv, with model.phenotax, a model trained on"
    )
    go(page, "Adapt", "adapt")
    run(page)
    use_the_model(page)
    drop(page, patients[0])
    run(page)
    expect(page.locator("#sources")).to_contain_text(
        "From Ada.tsv, with adapted.phenotax, a model adapted to 80"
    )
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Ada", exact=True).click()
    expect(opened.value.locator("footer")).to_contain_text("a model adapted to 80 samples")


@pytest.mark.parametrize("way_back", ["Use this one instead", "Remove model.phenotax"])
def test_a_damaged_namesake_leaves_a_way_back_to_the_model(open_tab, model, patients, write, way_back):
    page = open_tab()
    drop(page, patients[0], write(model.read_bytes()[:2000], "model.phenotax"))
    expect(page.locator("#uploads li", has_text="model.phenotax").get_by_role("alert")).to_contain_text(
        "Copy it again"
    )
    page.get_by_role("button", name=way_back).click()
    expect(page.locator("#understood")).to_contain_text("A model of “label”")
    run(page)
    expect(page.locator("#sources")).to_contain_text("model (earlier 1).phenotax")


def test_downloads_keep_the_screens_order_and_the_workbook_keeps_ids(open_tab, planted, tmp_path):
    ids = ["S10", "007", "S2", "Zoë Müller", "=1+1", "1-2", "S1"]
    new = planted[0][:7].set_axis(ids)
    new.loc["S2"] = 0
    new.T.to_csv(tmp_path / "new.tsv", sep="\t", index_label="feature")
    page = open_tab()
    drop(page, tmp_path / "new.tsv")
    run(page)
    assert [name for name in names(page) if name.startswith("S")] == ["S1", "S2", "S10"]
    page.get_by_role("link", name="Flag").click()
    page.wait_for_url("**/result?sort=*")
    shown = names(page)
    assert shown[0] == "S2" and sorted(shown) == sorted(ids)

    with download(page, "Download the calls for Excel").open("rb") as file:
        sheet = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0, load_merged_cells=False)
    heading, *rows = sheet.to_python()
    assert [row[0] for row in rows] == shown
    assert heading[:4] == ["sample_id", "predicted", "p_control", "p_case"]
    assert rows[0][1] == "" and rows[1][2] + rows[1][3] == pytest.approx(1)
    _, *lines = csv.reader(download(page, "As CSV").read_text("utf-8").splitlines())
    assert [line[0].lstrip("'") for line in lines] == shown


def test_a_table_of_genera_is_told_so_and_shown_no_score_of_species(open_tab, planted, tmp_path):
    genera = planted[0][:5].T.groupby(lambda name: name.rpartition("|")[0]).sum()
    genera.to_csv(tmp_path / "16S.tsv", sep="\t", index_label="feature")
    page = open_tab()
    expect(page.locator("#understood")).to_contain_text("AUC")
    drop(page, tmp_path / "16S.tsv")
    expect(page.locator("#understood")).to_contain_text(
        "has genera, as from 16S, where the model has species"
    )
    expect(page.locator("#understood .name", has_text="AUC")).to_have_count(0)
    settle(page)
