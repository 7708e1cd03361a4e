from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import phenotax
from phenotax.api.model import Model
from phenotax.data.matrices import close
from phenotax.model.file import format_1
from phenotax.model.shift import tables
from phenotax.model.shift.abundances import AbundanceDetector
from phenotax.model.shift.samples import FALSE_ALARMS, upper_limit
from phenotax.model.shift.verdict import Fault

FLAG = "unlike the training samples"
WIDTH = 300


class Population:
    """Taxa with their own prevalence and abundance. Cases often lack some that controls have."""

    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.prevalence, self.level = self.rng.beta(0.6, 1.4, WIDTH), self.rng.normal(0, 1.5, WIDTH)

    def draw(self, n, cases=0.5, laboratory=0.0):
        """Shares and classes. A laboratory finds each taxon more or less often, by this much in log-odds."""
        y = (np.arange(n) < cases * n).astype(int)
        odds = np.log(self.prevalence / (1 - self.prevalence)) + self.rng.normal(0, laboratory, WIDTH)
        odds = odds - 4 * np.outer(y, np.arange(WIDTH) < 90)
        present = self.rng.logistic(size=(n, WIDTH)) < odds
        return close(present * np.exp(self.level + self.rng.normal(0, 1.5, (n, WIDTH)))), y

    def revisit(self, abundances, times):
        """Several samples of each person."""
        again = np.repeat(abundances, times, axis=0)
        return close(again * self.rng.lognormal(0, 0.5, again.shape) * (self.rng.random(again.shape) < 0.95))


def framed(abundances, prefix="taxon"):
    return pd.DataFrame(abundances.astype(float)).add_prefix(prefix).rename(index="s{}".format)


def fit(frame, y):
    return phenotax.Classifier(model="ridge").fit(frame, y).model_


def finding(frame):
    (message,) = (f["message"] for f in frame.attrs["findings"] if f["code"] == "shifted-table")
    assert (frame.flag != "").all()
    assert "phenotax adapt MODEL TABLE --out FILE" in message
    return message


@pytest.fixture
def people():
    return Population()


@pytest.fixture(scope="module")
def training():
    return Population().draw(200)


@pytest.fixture(scope="module")
def model(training):
    return fit(framed(training[0]), training[1])


@pytest.fixture
def new(people):
    people.draw(200)  # The training samples
    return framed(people.draw(60)[0])


def test_a_limit_is_exceeded_at_its_stated_rate():
    rng, one = np.random.default_rng(0), np.zeros(100, int)
    limits = np.array([upper_limit(rng.exponential(size=100), one, 0.01) for _ in range(300)])
    assert np.exp(-limits).mean() == pytest.approx(0.01, rel=0.3)


def test_a_few_failed_samples_do_not_open_a_limit():
    values, one = np.linspace(0, 1, 100), np.zeros(100, int)
    assert upper_limit(np.where(values > 0.98, 1000, values), one, 0.01) == upper_limit(values, one, 0.01)


@pytest.mark.parametrize("degrees_of_freedom", [5, 50])
def test_the_quantile_of_chi_squared(degrees_of_freedom):
    assert tables.chi_squared(0.99, degrees_of_freedom) == pytest.approx(
        stats.chi2.ppf(0.99, degrees_of_freedom) / degrees_of_freedom, 0.01
    )


@pytest.mark.parametrize(
    ("mean", "mix"), [([0.25, 0.25], [0.5, 0.25, 0.25]), ([1, 1], [0, 0.5, 0.5]), ([3, -1], [0, 1, 0])]
)
def test_the_nearest_mix_of_classes(mean, mix):
    centres = np.array([[0, 0], [1, 0], [0, 1]])
    assert tables.nearest_mix(centres, np.array(mean)) == pytest.approx(mix, abs=1e-4)


@pytest.mark.parametrize("n", [20, 200])
def test_samples_and_tables_like_the_training_ones_seldom_get_a_flag(people, n):
    verdicts = [AbundanceDetector.learn(*people.draw(n)).judge(people.draw(50)[0]) for _ in range(20)]
    assert np.mean([verdict.unusual for verdict in verdicts]) < FALSE_ALARMS
    assert not any(verdict.shift for verdict in verdicts)


@pytest.mark.parametrize("cases", [0, 1])
def test_one_class_is_not_a_shift(people, cases):
    abundances, y = people.draw(200, cases=0.2)
    assert AbundanceDetector.learn(abundances, y).judge(people.draw(100, cases)[0]).shift is None


def test_high_values_of_a_number_are_not_a_shift(people):
    abundances, y = people.draw(200)
    model = phenotax.Regressor(model="ridge").fit(framed(abundances), y + people.rng.random(200)).model_
    assert (model.predict(framed(people.draw(100, cases=1)[0])).flag == "").mean() > 0.9


@pytest.mark.parametrize("count", [1, 2, 3, 5, 10])
def test_many_samples_of_a_few_people_are_not_a_shift(people, count):
    detector = AbundanceDetector.learn(*people.draw(200))
    verdict = detector.judge(people.revisit(people.draw(count)[0], 20))
    assert verdict.shift is None
    assert verdict.effective_size == pytest.approx(count, rel=0.5)


def test_an_unrecorded_batch_is_not_a_shift(people):
    first, second = (people.draw(200, cases=0, laboratory=1.5)[0] for _ in range(2))
    assert AbundanceDetector.learn(np.vstack([first[:100], second[:100]])).judge(second[100:]).shift is None


def test_several_studies_make_room_for_another_like_them(people):
    abundances, y = map(np.concatenate, zip(*(people.draw(50, laboratory=1) for _ in range(6)), strict=True))
    several = AbundanceDetector.learn(abundances, y, studies=np.repeat(np.arange(6), 50))
    alike, further = people.draw(100, laboratory=1)[0], people.draw(100, laboratory=3)[0]
    assert several.judge(alike).shift is None
    assert several.judge(further).shift is not None
    assert AbundanceDetector.learn(*people.draw(300)).judge(alike).shift == Fault.TAXA


def test_a_run_tells_the_guard_its_studies(people):
    abundances, y = map(np.concatenate, zip(*(people.draw(30, laboratory=1) for _ in range(4)), strict=True))
    sheet = pd.DataFrame({"label": y, "centre": np.repeat(list("abcd"), 30)}, framed(abundances).index)
    result = phenotax.train(framed(abundances), sheet, "label", model="ridge", report=False, repeats=1)
    assert result.model.fitted.first.detector.means[0].tolerance > 2 * tables.HARMLESS_SHIFT


def test_a_few_odd_samples_leave_the_rest_unflagged(model, new):
    new[:10] = new[:10].where(new > 0.003, 0)
    predictions = model.predict(new)
    assert (predictions.flag[:10] == FLAG).all()
    assert (predictions.flag[10:] == "").mean() > 0.9
    assert any("Low abundances are missing" in note and "'s0'" in note for note in predictions.attrs["notes"])


@pytest.mark.parametrize("rows", [1, 60])
@pytest.mark.parametrize("change", ["limit", "reads"])
def test_a_detection_limit_or_few_reads_are_named(model, new, change, rows):
    changed = new.where(new > 0.002, 0) if change == "limit" else (new * 500).round()
    assert "detection limit" in finding(model.predict(changed[:rows]))


def test_another_profiler_is_named(model, new):
    changed = new.rename(columns=lambda name: name + "b" * (int(name[5:]) % 4 == 0))
    batch = model.predict(changed)
    assert "another profiler" in finding(batch)
    np.testing.assert_allclose(model.predict(changed[7:8]).p_1, batch.p_1[7:8], atol=1e-6)


@pytest.mark.parametrize("as_sparse", [False, True])
def test_another_database_shows_in_one_sample(model, new, as_sparse):
    richer = new[:1].assign(**{f"extra{k}": new.iloc[0].replace(0, np.nan).median() for k in range(25)})

    def predict(frame):
        table = phenotax.read_table(frame)
        return model.predict(replace(table, values=sparse.csr_array(table.values)) if as_sparse else table)

    assert "another profiler or database" in finding(predict(richer.rename(columns=str.capitalize)))
    for harmless in (richer, new[:1].rename(columns=str.capitalize)):
        assert predict(harmless).flag[0] == ""


def test_unknown_taxa_are_no_sign_if_training_had_as_many_or_was_filtered(training, new):
    def with_rare_taxa(frame, prefix):
        own = np.kron(np.diag(np.geomspace(1e-4, 1e-2, len(frame))), np.ones(25))
        return frame.join(pd.DataFrame(own, frame.index).add_prefix(prefix))

    frame, y = framed(training[0][::2]), training[1][::2]
    rewritten = with_rare_taxa(new[:5], "new").rename(columns=str.capitalize)
    assert finding(fit(frame, y).predict(rewritten))
    for table in (with_rare_taxa(frame, "old"), frame.loc[:, (frame > 0).mean() > 0.1]):
        assert not fit(table, y).predict(rewritten).attrs["findings"]


def test_another_extraction_kit_is_named(model, new, people):
    assert "extraction kit" in finding(model.predict(new * np.where(people.prevalence > 0.7, 20, 1)))


def test_numbers_from_another_run_are_named(training, new):
    abundances, y = training
    order, own_order = np.argsort(-abundances.mean(axis=0)), np.argsort(-new.to_numpy().mean(axis=0))
    model = fit(framed(abundances[:, order], "ASV"), y)
    assert "another run numbered" in finding(model.predict(framed(new.to_numpy()[:, own_order], "ASV")))
    same = model.predict(framed(new.to_numpy()[:, order], "ASV"))
    assert not same.attrs["findings"]
    assert "matched by number" in same.attrs["notes"][-1]


@pytest.mark.parametrize("as_sparse", [False, True])
@pytest.mark.parametrize("unit", ["fraction", "counts"])
def test_a_pseudocount_is_subtracted(model, new, unit, as_sparse):
    clean, added = (new, 1e-6) if unit == "fraction" else ((new * 1e6).round(), 1)
    table = phenotax.read_table(clean + added)
    table = replace(table, values=sparse.csr_array(table.values)) if as_sparse else table
    repaired, expected = model.predict(table), model.predict(clean)
    pd.testing.assert_frame_equal(repaired, expected, atol=2e-3)
    assert "subtracted from 60 samples" in " ".join(repaired.attrs["notes"])
    np.testing.assert_allclose(model.predict(clean[:1] + added).p_1, repaired.p_1[:1], atol=1e-6)
    assert (table.to_frame() > 0).all(axis=None)


def test_a_pseudocount_stays_if_training_had_it(training, new):
    model = fit(framed(training[0]) + 1e-6, training[1])
    predictions = model.predict(new + 1e-6)
    assert not [note for note in predictions.attrs["notes"] if "pseudocount" in note]
    assert (predictions.flag == "").mean() > 0.9
    assert finding(model.predict(new))


def test_single_reads_are_not_taken_for_a_pseudocount(people):
    model = fit(framed(people.rng.poisson(people.draw(100)[0] * 3000)), np.arange(100) % 2)
    deeper = framed(people.rng.poisson(people.draw(100)[0] * 6000))
    assert not [note for note in model.predict(deeper).attrs["notes"] if "pseudocount" in note]


def test_the_training_filter_is_applied_to_new_samples(training, new):
    frame = framed(training[0])
    model = fit(frame.where(frame > 0.001, 0), training[1])
    assert model.fitted.first.detector.repairs.detection_limit == pytest.approx(0.001)
    repaired = model.predict(new)
    pd.testing.assert_frame_equal(repaired, model.predict(new.where(new > 0.001, 0)), atol=2e-3)
    assert "Shares below 0.001" in " ".join(repaired.attrs["notes"])


def test_coverage_counts_unclassified_reads_but_not_the_hosts(model, new):
    plain = model.predict(new)
    third = model.predict(new.assign(**{"unclassified": 0.5, "Homo sapiens": 3}))
    np.testing.assert_allclose(third.coverage, plain.coverage * 2 / 3, atol=1e-3)
    pd.testing.assert_frame_equal(third.drop(columns="coverage"), plain.drop(columns="coverage"), atol=1e-5)
    assert "set aside" in finding(model.predict(new.assign(unclassified=9)))


def test_as_many_unclassified_reads_as_in_training_get_no_flag(training, new):
    model = fit(phenotax.read_table(framed(training[0]).assign(unclassified=9)), training[1])
    assert (model.predict(new.assign(unclassified=9)).flag == "").mean() > 0.9


def test_a_table_records_the_reads_that_have_no_taxon_at_its_rank(write):
    text = "taxon\ta\tb\nk__Bacteria|g__Blautia\t6\t1\nASV7\t2\t0\nunclassified\t4\t0\n"
    table = phenotax.read_table(write(text), rank="genus")
    assert table.placed_shares() == pytest.approx([0.5, 1])
    assert table.take(np.array([1, 0])).placed_shares() == pytest.approx([1, 0.5])


def test_a_report_records_the_reads_above_its_species(write):
    rows = [(20, 20, "U", 0, "unclassified"), (80, 0, "R", 1, "root"), (80, 10, "D", 2, "  Bacteria")]
    rows += [(70, 30, "G", 572511, "    Blautia"), (40, 40, "S", 40520, "      Blautia obeum")]
    text = "".join("\t".join(map(str, (row[0], *row))) + "\n" for row in rows)
    assert phenotax.read_table(write(text, "a.kreport")).placed_shares() == pytest.approx([0.4])


@pytest.mark.parametrize(("old", "others", "expected"), [(200, 0, 1), (140, 0, 1), (200, 60, 1), (0, 200, 0)])
def test_training_samples_are_recognised(model, training, people, old, others, expected):
    own = people.rng.permutation(training[0])[:old]
    abundances = np.vstack([own, people.draw(others)[0]])
    assert model.fitted.first.resembles_training(phenotax.read_table(framed(abundances))) == expected


def test_no_class_of_a_few_people_has_a_mean_of_its_own(people):
    abundances, _ = people.draw(43)
    detector = AbundanceDetector.learn(abundances, np.repeat([0, 1, 2], [20, 20, 3]))
    assert all(means.effective_size.min() >= 5 for means in detector.means)


@pytest.mark.parametrize("abundances", [np.ones((1, 1)), np.full((2, 4), 0.25), np.eye(3), np.zeros((5, 3))])
def test_degenerate_training_samples_give_finite_limits(abundances):
    detector = AbundanceDetector.learn(abundances.astype(np.float32))
    assert np.isfinite([*vars(detector.limits).values(), *detector.depths, detector.strangeness]).all()
    assert np.isfinite(detector.judge(abundances.astype(np.float32)).coverage).all()


def test_the_summaries_of_format_1_flag_but_do_not_repair(model, new):
    usual = model.fitted.first.detector.usual
    stored = {
        "least_coverage": 0.4,
        "likeness": 0.5,
        "far": 1e4,
        "floor": 5e-4,
        "samples": 200,
        "subjects": 200,
    }
    detector = format_1.detector(**vars(usual), **stored, classes_lie_close=True)
    old = Model(replace(model.fitted, tables={"taxa": replace(model.fitted.first, detector=detector)}))
    assert (old.predict(new).flag == "").all()
    assert "pseudocount" in finding(old.predict(new + 1e-6))
    assert (old.fitted.first.examine(phenotax.read_table(new + 1e-6)).profiles > 0).all()
    assert "detection limit" in finding(old.predict(new.where(new > 0.003, 0)))
    assert "another profiler" in finding(old.predict(new * (np.arange(WIDTH) % 3 > 0)))


def test_a_format_1_model_knows_its_training_table_when_saved_again(tmp_path):
    folder = Path(__file__).parents[1] / "released" / "format-1"
    model, table = phenotax.load(folder / "ridge.phenotax"), phenotax.read_table(folder / "table.tsv")
    model.save(tmp_path / "again.phenotax")
    again = phenotax.load(tmp_path / "again.phenotax")
    pd.testing.assert_frame_equal(again.predict(table), model.predict(table))
    assert again.fitted.first.resembles_training(table)
    assert again.fitted.first.detector.repairs is None


@pytest.mark.parametrize(("own", "other"), [(3, 4), (4, 3)])
def test_another_version_of_metaphlan_is_flagged(shared, own, other):
    folder = shared / "paired" / "ibd-two-versions"
    frames = {v: phenotax.read_table(folder / f"metaphlan{v}.tsv.gz").to_frame() for v in (3, 4)}
    is_case = pd.read_csv(folder / "metadata.tsv", sep="\t", index_col=0).label != "CTR"
    held = is_case.index[::4]
    model = fit(frames[own].loc[is_case.index.drop(held)], is_case.drop(held))
    assert (model.predict(frames[own].loc[held]).flag == "").mean() > 0.9
    assert "another profiler" in finding(model.predict(frames[other].loc[held]))
