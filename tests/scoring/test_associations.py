from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from phenotax.api.inputs import read_cohort
from phenotax.design.roles import Design
from phenotax.scoring.associations import associations, q_values


def cohort_of(counts, label, **columns):
    ids = pd.Index([f"s{i:03}" for i in range(len(counts))], name="sample_id")
    frame = pd.DataFrame(counts, ids, [f"taxon{j:02}" for j in range(counts.shape[1])])
    return read_cohort(frame, pd.DataFrame({"label": label, **columns}, ids), "label", {})


def named(y):
    return np.where(y, "case", "control")


def counts_of(rng, samples, *shifts):
    """Thirty taxa, of which the first is moved by each shift."""
    logs = rng.normal(5, 1, (samples, 30))
    logs[:, 0] += sum(shifts)
    return np.exp(logs).round() + 1


def first(cohort, design=None, covariates=()):
    frame = associations(cohort, design or Design(np.arange(len(cohort.y))), covariates).frame
    return frame.set_index("feature").loc["taxon00"]


def logs_of(counts):
    return np.log2(counts[:, 0] / counts.sum(axis=1))


def test_q_values_by_hand():
    assert q_values(np.array([0.01, 0.03, 0.035, 0.8])) == pytest.approx([0.04, 0.14 / 3, 0.14 / 3, 0.8])


def test_two_even_classes_get_students_test_and_cohens_d():
    y = np.arange(40) % 2
    counts = counts_of(np.random.default_rng(0), 40, 1.5 * y)
    row, (controls, cases) = first(cohort_of(counts, named(y))), logs_of(counts).reshape(-1, 2).T
    test, change = stats.ttest_ind(cases, controls), cases.mean() - controls.mean()
    deviation = np.sqrt((cases.var(ddof=1) + controls.var(ddof=1)) / 2)
    assert [row.p, row.log2_change, row.effect] == pytest.approx(
        [test.pvalue, change, change / deviation], rel=1e-4
    )
    assert [row.low, row.high] == pytest.approx(np.array(test.confidence_interval()) / deviation, rel=1e-4)


def test_copies_of_a_subjects_sample_are_no_more_evidence():
    y = np.arange(30) % 2
    counts, who = counts_of(np.random.default_rng(1), 30, y), np.arange(30).repeat(4)
    assert first(cohort_of(counts[who], named(y[who])), Design(who)).p == pytest.approx(
        first(cohort_of(counts, named(y))).p
    )


def test_paired_samples_get_the_paired_test():
    rng, y, who = np.random.default_rng(2), np.arange(40) % 2, np.arange(40) // 2
    counts = counts_of(rng, 40, y, rng.normal(0, 1.5, 20)[who])
    wanted = stats.ttest_rel(*logs_of(counts).reshape(-1, 2).T).pvalue
    assert first(cohort_of(counts, named(y)), Design(who)).p == pytest.approx(wanted, rel=1e-3)


def test_a_covariate_takes_away_what_it_explains():
    rng = np.random.default_rng(3)
    age = rng.uniform(20, 80, 200).round()
    cohort = cohort_of(
        counts_of(rng, 200, (age - 50) / 15), named(age + rng.normal(0, 12, 200) > 50), age=age
    )
    assert first(cohort).q < 0.001 and first(cohort, covariates=["age"]).p > 0.05


def test_a_study_that_differs_in_taxon_and_label_gives_no_effect():
    rng, study = np.random.default_rng(4), np.arange(240) % 3
    y = rng.random(240) < 0.2 + 0.3 * study
    cohort = cohort_of(counts_of(rng, 240, study), named(y), study=np.array(list("abc"))[study])
    row = first(cohort, Design(np.arange(240), studies=study, study_names=tuple("abc"), study_column="study"))
    own = row[["effect_a", "effect_b", "effect_c"]]
    assert first(cohort).q < 0.01 and row.p > 0.05 and row.studies == 3 and own.min() < row.effect < own.max()


def test_numbers_and_several_classes():
    rng = np.random.default_rng(5)
    dose, site = rng.normal(0, 10, 90), np.arange(90) % 3
    assert first(cohort_of(counts_of(rng, 90, -dose / 10), dose)).high < -0.5
    rows = first(cohort_of(counts_of(rng, 90, 2 * (site == 2)), np.array(["gut", "mouth", "skin"])[site]))
    assert np.sign(rows.set_index("class").effect).to_dict() == {"gut": -1, "mouth": -1, "skin": 1}


def test_sparse_taxa_in_a_small_class_make_few_false_discoveries():
    rng, y = np.random.default_rng(6), np.arange(100) < 12
    counts = counts_of(rng, 100) * (rng.random((100, 30)) < np.linspace(1, 0.06, 30))
    cohort, design = cohort_of(counts, named(y)), Design(np.arange(100))
    shuffled = (associations(replace(cohort, y=rng.permutation(cohort.y)), design).frame for _ in range(100))
    assert sum((frame.q < 0.05).any() for frame in shuffled) <= 5


@pytest.mark.parametrize(("cases", "rows"), [(2, 0), (3, 30)])
def test_a_class_of_two_subjects_is_not_tested(cases, rows):
    cohort = cohort_of(counts_of(np.random.default_rng(0), 40), named(np.arange(40) < 20))
    rare = replace(cohort, y=1 * (np.arange(40) < cases))
    assert len(associations(rare, Design(np.arange(40))).frame) == rows
