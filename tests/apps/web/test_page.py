"""Whole jobs in headless Chromium."""

import json
import re
import zipfile

import pytest
from browsing import MARKUP, download, drop, fill, go, repeat, run, settle
from playwright.sync_api import expect

import phenotax


def test_training_and_predicting_equal_the_command_line(
    open_tab, planted, files, command, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    page = open_tab()
    page.set_input_files("#pick-files", [files[0], files[2]])
    expect(page.locator("#label")).to_contain_text("label: case (40), control (40)")
    page.select_option("#label", "label")
    page.select_option("#rank", "genus")
    fill(page, "Testing", folds=3, repeats=1)
    page.get_by_role("group", name="Covariates").get_by_label("age").check()
    settle(page)
    expect(page.locator("#understood")).to_contain_text(
        re.compile("3-fold.*Each column's role.*sex", re.DOTALL)
    )
    run(page)
    expect(page.locator("#report").locator("h1")).to_contain_text("tells “case” from “control”")
    assert "--rank genus --folds 3 --repeats 1 --covariate age" in page.inner_text("#command")
    repeat(page, command)
    with zipfile.ZipFile(download(page, "Download all results")) as results:
        for name in ("predictions.tsv", "importance.tsv", "splits.tsv"):
            assert results.read(name) == (tmp_path / "phenotax-train" / name).read_bytes()
    (tmp_path / "model.phenotax").write_bytes(download(page, "Download the model").read_bytes())

    new = planted[0][:12].rename(index={"sample01": MARKUP})
    new.iloc[1] = 0
    new.T.to_csv(tmp_path / "new.csv", index_label="feature")
    page.get_by_role("button", name="Use this model").click()
    page.wait_for_url("**/predict")
    drop(page, tmp_path / "new.csv")
    run(page)
    repeat(page, command)
    assert download(page, "As CSV").read_bytes() == (tmp_path / "predictions.csv").read_bytes()
    expect(page.locator("tr.flagged")).to_contain_text("No call: the sample has no reads.")
    page.get_by_role("link", name="Probability of case").click()
    expect(page.locator("[aria-sort=ascending]")).to_be_visible()
    *chances, last = page.locator("tbody td:nth-child(4)").all_inner_texts()
    assert last == "–" and chances == sorted(
        chances, key=lambda text: (int(text.strip("<>%")), text[0] != "<")
    )
    with page.expect_popup() as opened:
        page.get_by_role("link", name=MARKUP).click()
    expect(opened.value.locator("h1")).to_have_text(f"Sample {MARKUP}")


def test_the_reports_advice_leads_to_fields_and_its_download_keeps_the_flags(
    open_tab, planted, files, tmp_path
):
    sheet = planted[1].assign(hospital=planted[1]["label"].map({"case": "east", "control": "west"}))
    sheet["label"] = sheet["label"].replace("case", MARKUP)
    sheet.to_csv(tmp_path / "wards.tsv", sep="\t", index=False)
    page = open_tab()
    drop(page, files[0], tmp_path / "wards.tsv")
    page.select_option("#label", "label")
    page.select_option("#study", "none")
    fill(page, "Testing", folds=2, repeats=1)
    run(page)
    report = page.locator("#report")
    expect(report.locator("#methods li", has_text="is the positive class")).to_contain_text("Positive class")
    expect(report.locator("#methods")).to_contain_text(MARKUP)
    assert "--" not in report.text_content().partition("To repeat it")[0]
    assert "--ignore hospital" in download(page, "Download the report").read_text("utf-8")
    report.locator("#findings").get_by_role("link", name="Columns to ignore").click()
    expect(page.locator("#field-ignore")).to_be_in_viewport()


def test_a_bad_file_is_explained_beside_it_and_the_rest_stays(
    open_tab, files, command, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    good = files[0].read_text()
    bad = tmp_path / f"{MARKUP}.tsv"
    bad.write_text(re.sub(r"\t\d+\n", "\t-5\n", good, count=1))
    page = open_tab()
    drop(page, files[2], bad)
    page.select_option("#label", "label")
    fill(page, "Testing", folds="many")
    page.click("#run")
    expect(page.locator("#field-folds .problem")).to_have_text(
        "Folds must be a whole number, at least 2, not 'many'."
    )
    page.fill("#folds", "3")
    page.click("#run")
    message = command("train", bad.name, *files[1:])[2].removeprefix("Error: ")
    shown = page.locator("#uploads li", has_text=bad.name).get_by_role("alert")
    expect(shown).to_contain_text(message.partition(". ")[0])
    assert "--values" in message and "--" not in shown.inner_text()
    settle(page)

    bad.write_text(good)
    drop(page, bad)
    expect(page.locator("#sizes")).to_contain_text("80")
    page.reload()
    expect(page.locator(".problem")).to_have_count(0)
    assert (page.input_value("#label"), page.input_value("#folds")) == ("label", "3")


def test_two_tabs_keep_their_runs_apart_through_a_reload_and_a_stop(open_tab, planted, files, tmp_path):
    (folder := tmp_path / "run 7").mkdir()
    frame, metadata = planted
    for sample, counts in frame[:30].iterrows():
        rows = (100 * counts / counts.sum()).to_csv(sep="\t", header=False)
        (folder / f"{sample}.txt").write_text(f"#SampleID\tMetaphlan2_Analysis\n{rows}")
    metadata.rename(columns={"label": "status"}).to_csv(folder / "sheet.tsv", sep="\t", index=False)
    endless, quick = open_tab(), open_tab()
    drop(endless, files[0], files[2])
    drop(quick, folder)
    endless.select_option("#label", "label")
    fill(endless, "Testing", permutations=3000)
    endless.click("#run")
    expect(endless.locator("#fits")).to_contain_text("of 30,011 fits")

    quick.select_option("#label", "status")
    fill(quick, "Testing", folds=2, repeats=1)
    run(quick)
    with zipfile.ZipFile(download(quick, "Download all results")) as results:
        metrics = json.loads(results.read("metrics.json"))
    assert (metrics["label"], metrics["samples"], "permutation" in metrics) == ("status", 30, False)

    endless.reload()
    expect(endless.locator("#fits")).to_contain_text("of 30,011 fits")
    endless.click("#stop")
    expect(endless.locator("#state")).to_contain_text("Stopped")
    assert endless.input_value("#permutations") == "3000"
    assert not endless.locator("#last").count()


def test_other_data_are_found_named_and_used_by_every_verb(
    open_tab, files, metabolites, command, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    metabolites.T.to_csv(tmp_path / "-lcms.tsv", sep="\t", index_label="feature")
    metabolites[5:].T.to_csv(tmp_path / "batch 2.csv", index_label="feature")
    page = open_tab()
    drop(page, tmp_path / "-lcms.tsv", files[0], files[2])
    expect(page.locator("#tables tbody tr")).to_have_text(
        [re.compile(r"taxa\s*80.*counts", re.DOTALL), re.compile(r"-lcms\s*80\s*40.*intensities", re.DOTALL)]
    )
    page.get_by_role("link", name="Values").click()
    page.locator("#values select").last.select_option("transformed")
    page.fill(".kind input", "metabolites")
    page.select_option("#label", "label")
    fill(page, "Testing", folds=2, repeats=1)
    run(page)
    assert "--also metabolites=./-lcms.tsv" in page.text_content("#command")
    assert "--values metabolites=transformed" in page.text_content("#command")
    repeat(page, command)
    with zipfile.ZipFile(download(page, "Download all results")) as results:
        assert results.read("importance.tsv") == (tmp_path / "phenotax-train" / "importance.tsv").read_bytes()
    (tmp_path / "model.phenotax").write_bytes(download(page, "Download the model").read_bytes())

    page.get_by_role("button", name="Use this model").click()
    page.wait_for_url("**/predict")
    drop(page, tmp_path / "batch 2.csv")
    expect(page.locator("#tables tbody tr").first).to_contain_text("Not given")
    run(page)
    repeat(page, command)
    assert download(page, "As CSV").read_bytes() == (tmp_path / "predictions.csv").read_bytes()
    expect(page.get_by_text("Scored without taxa.")).to_have_count(75)
    for link in ("Validate", "Adapt the model"):
        page.get_by_role("link", name=link).click()
        if link == "Validate":
            drop(page, tmp_path / "batch 2.csv", files[0], files[2])
        run(page)
        assert "--also 'metabolites=batch 2.csv'" in page.text_content("#command")
        repeat(page, command)


def press(page, name):
    """Go to a link or button with the Tab key, and press Enter."""
    page.wait_for_load_state()
    settle(page)
    for _ in range(60):
        if (
            page.evaluate(
                "document.activeElement.matches(':not([aria-current])') && document.activeElement.textContent"
            )
            == name
        ):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    pytest.fail(f"The Tab key never reaches {name!r}.")


def test_the_demo_needs_only_the_keyboard_and_a_small_screen(open_tab):
    page = open_tab()
    press(page, "Try the demo")
    expect(page.locator("#sizes")).to_contain_text("200")
    for essential in ("#label", "#sizes", "#run"):
        expect(page.locator(essential)).to_be_in_viewport(ratio=1)
    assert page.evaluate(
        "[...document.querySelectorAll('select, textarea, [type=text]')].every(e => e.labels.length || e.ariaLabel)"
    )
    for button, address in (
        ("Train", "train/*/result"),
        ("Use this model", "predict"),
        ("Get calls", "predict/*/result"),
    ):
        press(page, button)
        page.wait_for_url(f"**/{address}")
    expect(page.locator("tbody tr")).to_have_count(10)


def test_a_model_that_is_dropped_in_for_training_leads_to_its_own_screen(open_tab, trained, tmp_path):
    trained.model.save(tmp_path / "given.phenotax")
    page = open_tab()
    drop(page, tmp_path / "given.phenotax")
    page.get_by_role("button", name="Use it on new samples").click()
    expect(page.locator("#understood")).to_contain_text("A model of “label”")
    settle(page)


def test_a_ready_made_model_needs_only_the_samples(open_tab, tmp_path):
    part = phenotax.load("public:crc").fitted.first
    usual = part.detector.usual
    rows = zip(part.features, usual.centre**4 * (usual.prevalence > 0.3), strict=True)
    (tmp_path / "stool.tsv").write_text(
        "taxon\tAda\n" + "".join(f"{name}\t{share}\n" for name, share in rows)
    )
    page = open_tab()
    page.get_by_role("link", name="Use a model").click()
    page.wait_for_url("**/predict")
    page.wait_for_load_state()
    page.get_by_role("button", name="public:crc").click()
    expect(page.locator("#understood")).to_contain_text("It is for adults' stool")
    drop(page, tmp_path / "stool.tsv")
    run(page)
    percentile = phenotax.predict("public:crc", tmp_path / "stool.tsv").percentile[0]
    expect(page.locator(".calls tbody")).to_contain_text(f"{percentile:.0f}%")
    expect(page.locator("main")).to_contain_text("Trust the order")
    assert "predict public:crc " in page.text_content("#command")


def test_the_calls_speak_of_a_threshold_and_probabilities_only_if_they_have_them(
    open_tab, planted, files, tmp_path
):
    for label, options in (("sex", {"specificity": 0.99}), ("age", {})):
        result = phenotax.train(*planted, label, report=False, folds=2, repeats=1, **options)
        result.model.save(tmp_path / f"{label}.phenotax")
    page = open_tab()
    for label in ("sex", "age"):
        page.get_by_role("link", name="Use a model").click()
        page.wait_for_url("**/predict")
        drop(page, files[0], tmp_path / f"{label}.phenotax")
        run(page)
        text = page.inner_text("main")
        assert ("threshold is not 50%" in text) == ("Probabilities assume" in text) == (label == "sex")


def test_a_given_model_opens_ready_to_validate_and_adapt(open_tab, serve, trained, files, tmp_path):
    trained.model.save(tmp_path / "given.phenotax")
    with serve(tmp_path / "given.phenotax") as served:
        page = open_tab(served.address)
        expect(page.locator("#understood")).to_contain_text("A model of “label”")
        drop(page, files[0], files[2])
        page.get_by_role("link", name="Validate").click()
        expect(page.locator("#label")).to_have_value("label")
        run(page)
        expect(page.locator("#report").locator("h1")).to_contain_text("that the model was trained on")
        page.get_by_role("link", name="Adapt the model").click()
        run(page)
        expect(page.locator("h1")).to_have_text("The model is adapted to 80 samples.")
        page.get_by_role("button", name="Use this model").click()
        expect(page.locator("#understood")).to_contain_text("no score of its own")
        settle(page)
        page.get_by_role("link", name="Adapt").click()
        page.wait_for_url("**/adapt")
        page.click("#run")
        expect(page.locator(".problem")).to_contain_text("Adapt the model that training gave")
        settle(page)


def test_a_screen_of_columns_or_targets_equals_the_command_and_leads_to_training(
    open_tab, files, metabolites, command, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    metabolites.T.to_csv(tmp_path / "lcms.tsv", sep="\t", index_label="feature")
    page = open_tab()
    drop(page, files[0], files[2], tmp_path / "lcms.tsv")
    go(page, "Screen many labels", "screen")
    for name in ("label", "age"):
        page.locator("#label").get_by_label(name, exact=True).check()
    for labels in (2, 40):
        run(page)
        repeat(page, command)
        with zipfile.ZipFile(download(page, "Download all results")) as results:
            assert results.read("screen.tsv") == (tmp_path / "phenotax-screen" / "screen.tsv").read_bytes()
            assert json.loads(results.read("metrics.json"))["labels"] == labels
        if labels == 2:
            go(page, "Back to the files and options", "screen")
            page.get_by_role("button", name="Screen its features as the labels").click()
            settle(page)
    page.get_by_role("link", name="Train on one label").click()
    page.select_option("#label", "compound_7")
    expect(page.locator("#understood")).to_contain_text("The label is a number")
    settle(page)


def test_a_later_label_is_predicted_by_choosing_the_time_column(open_tab, planted, files, tmp_path):
    visits = planted[1][["sample_id", "label"]].assign(
        patient=[f"P{n // 4}" for n in range(80)], week=[0, 1, 2, 3] * 20
    )
    visits.to_csv(tmp_path / "visits.tsv", sep="\t", index=False)
    page = open_tab()
    drop(page, files[0], tmp_path / "visits.tsv")
    page.select_option("#label", "label")
    fill(page, "Testing", ahead=1, folds=2, repeats=1)
    expect(page.locator("#field-ahead .problem")).to_contain_text("Time column")
    page.select_option("#time", "week")
    expect(page.locator("#sizes .value").first).to_have_text("60")
    run(page)
    assert "--time week" in page.text_content("#command") and "--ahead 1" in page.text_content("#command")


def test_a_validation_prints_from_its_first_sheet(open_tab, trained, files, tmp_path):
    trained.model.save(tmp_path / "model.phenotax")
    page = open_tab()
    go(page, "Use a model", "predict")
    go(page, "Validate", "validate")
    drop(page, tmp_path / "model.phenotax", files[0], files[2])
    run(page)
    page.emulate_media(media="print")
    # A browser keeps a figure on one sheet only if it is in the page itself.
    expect(page.locator("#report figure").first).to_have_css("break-inside", "avoid")
    expect(page.locator("#report .scores")).to_be_in_viewport(ratio=1)
    expect(page.locator("#command")).to_be_hidden()
