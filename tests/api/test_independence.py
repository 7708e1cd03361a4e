"""A sample's probabilities, coverage and own flag don't depend on what stands beside it."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
import pytest

import phenotax
from phenotax import InputError
from phenotax.model.shift.verdict import Verdict
from phenotax.options import MODELS

GENERA = [f"k__Bacteria|p__Pa|c__Ca|o__Oa|f__F{a}aceae|g__G{a}{b}us" for a in "abcde" for b in "abcd"]
SPECIES = [f"{genus}|s__{genus[-5:]}_{name}" for genus in GENERA for name in ("una", "duo", "tres")]
SMALL = {"metann-mlp": {"units": (8, 4), "epochs": 5}, "metann-cnn": {"epochs": 5}, "megad": {"epochs": 5}}
SHARES = {name: {"model": name, **SMALL.get(name, {})} for name in MODELS} | {
    "numeric": {"label": "age"},
    "three classes": {"label": "site"},
    "covariates": {"covariate": ["age", "site"], "keep_covariates": True},
    "at species": {"rank": "species"},
    "at genus": {"rank": "genus"},
    "every rank": {"rank": "all"},
    "panel": {"panel": 4},
}
KINDS = [*SHARES, "adapted", "companion", "assay", "intensities", "several tables"]


@pytest.fixture(autouse=True)
def own_flags(monkeypatch):
    """Leave out the flag that every sample of a shifted table gets."""
    monkeypatch.setattr(Verdict, "unusual", property(lambda self: np.any([*self.faults.values()], axis=0)))


def cohort(size, seed):
    """Counts of species, intensities with gaps, and a sheet. Cases have more of one family and of one compound."""
    rng, ids = np.random.default_rng(seed), [f"S{seed}-{i:02}" for i in range(size)]
    is_case = np.arange(size) % 2 == 1
    means = np.where(is_case[:, None] & (np.arange(60) < 12), 150, 40) * (rng.random((size, 60)) < 0.8)
    counts = pd.DataFrame(rng.poisson(means * rng.gamma(2, 1 / 2, means.shape)), ids, SPECIES)
    logs = rng.normal(8, 1, (size, 12)) + 4 * np.outer(is_case, np.arange(12) == 0)
    peaks = pd.DataFrame(np.exp(logs), ids, [f"{j}-oxo acid" for j in range(12)])
    sheet = {
        "sample_id": ids,
        "label": np.where(is_case, "case", "control"),
        "age": (40 + 15 * is_case + rng.normal(0, 4, size)).round(1),
        "site": np.resize(["gut", "skin", "mouth"], size),
    }
    return counts, peaks.mask(rng.random(peaks.shape) < 0.02), pd.DataFrame(sheet)


def train(tables, label="label", **options):
    return phenotax.train(tables, cohort(60, 0)[2], label, report=False, folds=2, repeats=1, **options)


@cache
def trained(kind):
    return train(cohort(60, 0)[0], **SHARES[kind])


def by_genus(counts):
    return counts.T.groupby(lambda name: name.partition("|s__")[0]).sum().T


@dataclass
class Case:
    """A model, and new samples in each of its tables."""

    model: phenotax.Model
    tables: dict[str, pd.DataFrame]
    options: dict = field(default_factory=dict)

    def predict(self, tables):
        named = tables if len(tables) > 1 else next(iter(tables.values()))
        calls = self.model.predict(named, **self.options)
        return calls.set_index("sample_id").sort_index()

    def check(self, tables):
        """These tables must give each of their samples what the whole batch does."""
        calls = self.predict(tables)
        pd.testing.assert_frame_equal(calls, self.predict(self.tables).loc[calls.index], atol=1e-5, rtol=1e-5)
        return calls


@cache
def case_of(kind):
    counts, peaks, sheet = cohort(10, 1)
    # Ordinary samples are never flagged, so these give the coverage and the flag something to say.
    counts["UNCLASSIFIED"] = counts.sum(axis=1) * np.resize([3, 0, 0, 0, 0], 10)
    counts.iloc[1, 0] *= 200
    peaks.iloc[0, 0] = np.nan
    if kind == "adapted":
        return Case(phenotax.adapt(trained("ensemble").model, cohort(30, 2)[0] * 2), {"taxa": counts})
    if kind == "companion":  # Some samples name their species, some two thirds of them, and the rest none.
        part = counts.rename(columns=lambda name: name.partition("|s__")[0] if name.endswith("una") else name)
        mixed = pd.concat([counts[:3], part[3:6], by_genus(counts[6:])]).fillna(0)
        return Case(trained("ensemble").model, {"taxa": mixed})
    if kind == "assay":  # Half of these percentages add up to less than 1.
        abundances = counts[trained("panel").panel.feature].div(counts[SPECIES].sum(axis=1), axis=0)
        percent = abundances.mul(np.resize([100, 1], 10), axis=0)
        return Case(trained("panel").model, {"assay": percent}, {"values": "percent"})
    if kind == "intensities":
        return Case(train(cohort(60, 0)[1]).model, {"peaks": peaks})
    if kind == "several tables":
        model = train(dict(zip(("taxa", "peaks"), cohort(60, 0)[:2], strict=True))).model
        return Case(model, {"taxa": counts, "peaks": peaks})
    return Case(trained(kind).model, {"taxa": counts}, {"metadata": sheet} if kind == "covariates" else {})


def write_profile(sample, path):
    """One sample as MetaPhlAn writes it: in percent, with a row for every clade that it has."""
    clades = Counter()
    for name, share in (100 * sample[sample > 0] / sample.sum()).items():
        ranks = name.split("|")
        clades.update({"|".join(ranks[: n + 1]): share for n in range(len(ranks))})
    rows = "".join(f"{name}\t1\t{share}\n" for name, share in clades.items())
    path.write_text(f"#SampleID\t{sample.name}\n#clade_name\tNCBI_tax_id\trelative_abundance\n{rows}")
    return path


def in_two_formats(name, frame, folder):
    """The first samples in a file of their own, and the rest in one that is laid out, named or scaled differently."""
    first, rest = folder / f"{name}-first.csv", folder / f"{name}-rest.tsv"
    frame[:3].to_csv(first)
    if name == "taxa":
        other = frame[3:].div(frame[3:].sum(axis=1), axis=0).rename(columns=lambda x: x.replace("|", "; "))
    elif name == "peaks":  # As R leaves the names
        other = frame[3:].rename(columns=lambda x: "X" + x.replace("-", ".").replace(" ", "."))
    else:
        other = frame[3:].assign(total=100) / 2
    other.T.to_csv(rest, sep="\t", index_label="feature")
    return [first, rest]


@pytest.mark.parametrize("kind", KINDS)
def test_a_sample_gets_the_same_alone(kind):
    case = case_of(kind)
    for row in (0, 1, 4, 9):
        alone = {name: frame.iloc[[row]] for name, frame in case.tables.items()}
        assert case.check(alone).predicted.notna().all()
        if kind != "assay":  # A sample's own file lists only what was found in it.
            case.check({name: one.loc[:, one.iloc[0] > 0] for name, one in alone.items()})


@pytest.mark.parametrize("kind", KINDS)
def test_the_order_of_samples_and_features_changes_nothing(kind):
    case = case_of(kind)
    shuffled = {
        name: frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
        for seed, (name, frame) in enumerate(case.tables.items())
    }
    assert len(case.check(shuffled)) == 10


@pytest.mark.parametrize("kind", KINDS)
def test_a_sample_gets_the_same_beside_a_file_of_another_format(kind, tmp_path):
    case = case_of(kind)
    files = {name: in_two_formats(name, frame, tmp_path) for name, frame in case.tables.items()}
    assert len(case.check(files)) == 10


@pytest.mark.parametrize("kind", [*SHARES, "adapted"])
def test_a_profile_keeps_its_unclassified_reads_beside_a_table(kind, tmp_path):
    case = case_of(kind)
    counts = case.tables["taxa"]
    profile = write_profile(counts.iloc[0], tmp_path / "profile.txt")
    alone, beside = case.predict({"taxa": profile}), case.predict({"taxa": [profile, counts[1:]]})
    pd.testing.assert_frame_equal(alone, beside[:1], atol=1e-5, rtol=1e-5)
    assert alone.coverage.iloc[0] <= 0.25 and alone.flag.iloc[0] == "unlike the training samples"


@pytest.mark.parametrize("kind", ["ensemble", "at species", "at genus"])
def test_files_of_species_and_of_genera_keep_their_own_answers(kind):
    model, counts = trained(kind).model, cohort(10, 1)[0]
    files = [counts[:4], by_genus(counts[4:])]
    apart = pd.concat(map(model.predict, files), ignore_index=True)
    pd.testing.assert_frame_equal(model.predict(files), apart, atol=1e-5)


def test_each_sample_is_told_which_model_scored_it(tmp_path):
    case = case_of("companion")
    calls = phenotax.predict(case.model, case.tables["taxa"], pages=tmp_path)
    assert "companion for genera scored 7 samples" in " ".join(calls.attrs["notes"])
    pages = [page.read_text("utf-8") for page in sorted(tmp_path.glob("sample-*.html"))]
    has_the_models_scores = ["0.5 is chance" in page for page in pages]
    assert has_the_models_scores == [True] * 3 + [False] * 7
    assert all(sample in page for sample, page in zip(calls.sample_id, pages, strict=True))


def test_a_failed_sample_in_a_folder_stops_no_other(tmp_path):
    model, counts = trained("at species").model, cohort(10, 1)[0]
    for _, sample in counts.assign(UNCLASSIFIED=range(2000, 12000, 1000)).iterrows():
        write_profile(sample, tmp_path / f"{sample.name}.txt")
    write_profile(pd.Series({"k__Bacteria|p__Pa": 5}, name="failed"), tmp_path / "failed.txt")
    calls = model.predict(tmp_path).set_index("sample_id")
    assert calls.flag["failed"] == "no call: no reads"
    assert calls.p_case[counts.index].tolist() == pytest.approx(
        model.predict(counts).p_case.tolist(), abs=1e-5
    )


def test_one_number_may_be_another_taxon_in_another_file(tmp_path):
    model, counts = trained("ensemble").model, cohort(10, 1)[0]
    files = [tmp_path / "a.tsv", tmp_path / "b.tsv"]
    for file, part in zip(files, (counts[:5].T, counts[5:].T[::-1]), strict=True):
        numbered = part.assign(taxonomy=part.index).set_axis([f"OTU{j}" for j in range(60)])
        numbered.to_csv(file, sep="\t", index_label="#OTU ID")
    pd.testing.assert_frame_equal(model.predict(files), model.predict(counts), atol=1e-5)


def test_a_covariate_that_only_its_neighbours_make_a_code_is_asked_about():
    counts, _, sheet = cohort(10, 1)
    wide = cohort(60, 0)[2].assign(age=np.linspace(18, 90, 60))
    options = {"covariate": ["age"], "keep_covariates": True, "report": False, "folds": 2, "repeats": 1}
    model = phenotax.train(cohort(60, 0)[0], wide, "label", **options).model
    sheet["age"] = [99, *range(20, 29)]
    assert model.predict(counts[:1], sheet[:1]).predicted.notna().all()
    with pytest.raises(InputError, match="'99' in 'age' may be an amount"):
        model.predict(counts, sheet)


@pytest.mark.parametrize("seed", range(3))
def test_unmapped_reads_and_totals_are_set_aside_in_any_row(seed):
    rng, (counts, _, _) = np.random.default_rng(seed), cohort(60, 0)
    pathways = counts.set_axis([f"PWY-{j}: pathway {j}" for j in range(60)], axis=1) / 7
    table = pathways.assign(UNMAPPED=rng.uniform(1e3, 1e4, 60), UNINTEGRATED=rng.uniform(1e3, 1e4, 60))
    shuffled = table.sample(frac=1, axis=1, random_state=seed)
    model = train(shuffled, model="ridge").model
    assert set(model.features) == set(pathways)
    unknown = pd.DataFrame(0.001, table.index, [f"PWY-{j}: new {j}" for j in range(100, 800)])
    wide = table.join(unknown)
    summed = wide.assign(Total=wide.drop(columns=["UNMAPPED", "UNINTEGRATED"]).sum(axis=1))
    calls = model.predict(summed.sample(frac=1, axis=1, random_state=seed))
    pd.testing.assert_frame_equal(calls, model.predict(pathways.join(unknown)), atol=1e-5)
