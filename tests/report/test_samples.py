import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import phenotax
from phenotax.report.text.model import model_card

RELEASED = Path(__file__).parents[1] / "released"
MARKUP = "<img src=x onerror=alert(1)>"
LONG = "WWWWM very long name " * 12


def text_of(path):
    return html.unescape(re.sub(r"<style>.*</style>|<[^>]+>", " ", path.read_text("utf-8"), flags=re.DOTALL))


@pytest.fixture(scope="module")
def cases(planted, trained, tmp_path_factory):
    """Each kind of model's predictions and folder of pages. Of the samples, one is empty and one is odd."""
    frame, metadata = planted
    new = frame[:12].astype(float)
    new.iloc[1], new.iloc[2] = 0, new.iloc[2] + 50 + np.arange(new.shape[1])
    quick = {"report": False, "repeats": 1, "folds": 3}
    names = {taxon: f"{MARKUP}{n}{LONG}{n}" for n, taxon in enumerate(frame)}
    many = metadata.assign(
        **{
            LONG: [f"{label}{n % 4}{LONG}" for n, label in enumerate(metadata["label"])],
            "twin": metadata["label"],
        }
    )
    doubted = phenotax.train(frame.rename(columns=names), many, LONG.strip(), **quick).model
    doubted.about["findings"] += ["near-neighbours", "confounder", "depth-confounder", "other-grouping"]
    amounts = metadata.assign(age=(metadata["label"] == "case") * 30 + np.arange(len(metadata)) % 9)
    levels = pd.DataFrame(
        np.random.default_rng(0).normal(size=(80, 6)), frame.index, [f"{n}{LONG}".strip() for n in range(6)]
    ).add(2.0 * (metadata["label"] == "case").to_numpy(), axis=0)
    tables = {"taxa": frame.rename(columns=names), "W" * 40: levels, "M" * 40: levels.iloc[:, ::-1] + 0.1}
    joined = phenotax.train(tables, many, LONG.strip(), **quick).model
    joined.about["findings"] = doubted.about["findings"]
    some_tables = {"taxa": new.rename(columns=names), "W" * 40: levels[:12]}
    made = {
        "long tables": (joined, {k: t.rename(index=lambda s: LONG + s) for k, t in some_tables.items()}),
        "two classes": (trained.model, new),
        "long names": (doubted, new.rename(columns=names, index=lambda name: f"../{MARKUP}{LONG}{name}")),
        "number": (phenotax.train(frame, amounts, "age", **quick).model, new),
        "panel": (phenotax.train(frame, metadata, "label", panel=3, **quick).model, new),
        "adapted": (phenotax.adapt(trained.model, frame), new),
        "format 1": (RELEASED / "format-1" / "ensemble.phenotax", RELEASED / "format-1" / "table.tsv"),
        "by genera": (RELEASED / "format-2" / "ensemble.phenotax", RELEASED / "format-2" / "genera.tsv"),
    }
    folders = {case: tmp_path_factory.mktemp("pages") for case in made}
    return {case: (phenotax.predict(*made[case], pages=folders[case]), folders[case]) for case in made}


def test_a_page_has_the_call_the_taxa_and_the_models_scores(cases, trained, planted):
    calls, folder = cases["two classes"]
    first, page = calls.iloc[0], " ".join(text_of(folder / "sample-01.html").split())
    assert f"Sample {first['sample_id']}" in page and f"“label” {first['predicted']}" in page
    assert f"AUC {trained.metrics['auc']:.2f}" in page and "80 samples" in page and "not a diagnosis" in page
    for taxon in re.findall(r"(\w+ \w+) \(", f"{first['taxa_for']} {first['taxa_against']}"):
        counts = planted[0].iloc[0]
        share = 100 * counts.filter(like=taxon.split()[1]).sum() / counts.sum()
        assert (f"{taxon} {share:.2g}%" if share else f"{taxon} not found") in page
    assert f'class="here" style="left: {100 * first["p_case"]:.1f}%' in (folder / "sample-01.html").read_text(
        "utf-8"
    )
    assert not [other for other in calls["sample_id"][1:] if other in page]


def test_flags_are_sentences(cases):
    folder = cases["two classes"][1]
    empty, odd = text_of(folder / "sample-02.html"), text_of(folder / "sample-03.html")
    assert "the sample has no reads" in empty and "Taxa for" not in empty
    assert "Don't rely on this call" in odd and "Taxa for" in odd


def test_a_page_counts_the_models_taxa_and_their_share_apart(trained, planted, tmp_path):
    frame = planted[0][:5].copy()
    known = list(trained.model.features)
    frame.loc[frame.index[0], frame.columns.difference(frame[known].iloc[0].nlargest(3).index)] = 0
    frame["unclassified"] = [0, 3 * frame.iloc[1].sum(), 0, 0, 0]
    calls = phenotax.predict(trained.model, frame, pages=tmp_path)
    few, unplaced = (" ".join(text_of(tmp_path / f"sample-{n}.html").split()) for n in (1, 2))
    assert calls["coverage"][:2].max() < 0.3
    assert f"It has 3 of the model's {len(known)} taxa, which make up 100% of it." in few
    assert "All shares leave out the 75% of its reads that have no taxon." in unplaced


def test_a_model_describes_the_profiles_that_it_takes(planted, tmp_path):
    frame, metadata = planted
    for sample, counts in frame[:30].iterrows():
        rows = (100 * counts / counts.sum()).to_csv(sep="\t", header=False, lineterminator="\n")
        (tmp_path / f"{sample}.txt").write_text(f"#SampleID\tMetaphlan2_Analysis\n{rows}")
    model = phenotax.train(tmp_path, metadata, "label", rank="genus", report=False, repeats=1, folds=2).model
    assert re.search(
        r"taxa at the rank of genus, from MetaPhlAn.*, such as Fabula", model_card(model.fitted)["profiles"]
    )


def test_only_a_model_whose_held_out_answers_compare_shows_them(cases):
    shown = {
        case for case, (_, folder) in cases.items() if "Where it lies" in text_of(folder / "sample-01.html")
    }
    assert shown == {"two classes", "long names", "long tables", "number", "panel"}
    assert "no score of its own" in text_of(cases["adapted"][1] / "sample-01.html")
    assert "AUC" not in text_of(cases["by genera"][1] / "sample-01.html")


def test_a_page_names_each_features_table_and_any_that_is_lacking(planted, tmp_path):
    frame, metadata = planted
    # With a mean of 0 and a deviation of 1, a value is its own number of deviations.
    marker = np.where(metadata["label"] == "case", 1, -1) + np.random.default_rng(0).normal(0, 0.3, 80)
    levels = pd.DataFrame({"butyrate": marker, "lactate": np.arange(80) % 7}, frame.index)
    levels = (levels - levels.mean()) / levels.std(ddof=0)
    tables = {"taxa": frame, "acids": levels}
    model = phenotax.train(tables, metadata, "label", report=False, repeats=1, folds=2).model
    new = levels[1:4].assign(butyrate=[-1.5, 1.0, 1.0])
    phenotax.predict(model, {"taxa": frame[:4], "acids": new}, pages=tmp_path)
    lacking, whole = (" ".join(text_of(tmp_path / f"sample-{n}.html").split()) for n in (1, 2))
    assert "butyrate acids −1.5 SD" in whole and "scored from taxa and acids" in whole
    assert "lacks" not in whole
    assert "Scored without acids. The sample lacks that table" in lacking and "butyrate" not in lacking
    assert re.search(r"ficta\d+ taxa [\d.]+%", lacking)


def test_names_are_neither_paths_nor_markup(cases):
    folder = cases["long names"][1]
    pages = sorted(folder.glob("*.html"))
    assert [page.name for page in pages] == ["index.html", *(f"sample-{n:02}.html" for n in range(1, 13))]
    assert all("<img" not in page.read_text("utf-8") and MARKUP in text_of(page) for page in pages)


def test_a_shorter_table_leaves_no_stale_page_and_a_foreign_file_is_safe(trained, planted, tmp_path):
    frame, metadata = planted
    for size in (9, 8):
        calls = phenotax.predict(
            trained.model, frame[:size], pages=tmp_path, metadata=metadata, label="label"
        )
    assert len(list(tmp_path.glob("sample-*"))) == 8
    pd.testing.assert_series_equal(calls["p_case"], trained.model.predict(frame[:8])["p_case"])
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(phenotax.InputError, match=r"index\.html"):
        phenotax.predict(trained.model, frame, pages=tmp_path)


def test_a_page_prints_on_one_sheet(cases, browser):
    page = browser.new_page()
    for case, (_, folder) in cases.items():
        page.goto((folder / "sample-03.html").as_uri())
        for paper in ("A4", "Letter"):
            assert re.findall(rb"/Count (\d+)", page.pdf(format=paper)) == [b"1"], (case, paper)


def test_a_call_that_is_not_the_likeliest_class_is_explained(planted, tmp_path):
    frame, metadata = planted
    sheet = metadata.assign(site=["rare", "common", "usual", *["common"] * 2] * 16)
    model = phenotax.train(frame, sheet, "site", report=False, repeats=1, folds=2).model
    model.fitted.decision_weights[:] = [0.05, 0.9, 0.05]
    calls = phenotax.predict(model, frame[:5], pages=tmp_path)
    upsets = calls.filter(regex="^p_").idxmax(axis=1) != "p_" + calls["predicted"]
    said = ["not the likeliest class" in text_of(tmp_path / f"sample-{n}.html") for n in range(1, 6)]
    assert any(said) and said == upsets.tolist()
